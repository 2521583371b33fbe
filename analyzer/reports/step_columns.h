// What the reports about steps give to programs.
#pragma once

#include "analyzer/analysis/memory/growth.h"
#include "analyzer/analysis/summary/step_work.h"
#include "analyzer/table/table.h"

namespace ridgeline {

// `run` is null if nothing ran. `is_sampled` if the report's rows come from only some of the steps.
Table totals_of_steps(const ProcessSteps* run, const std::optional<MemoryGrowth>& growth,
                      const Utilisations& utilisations, bool is_sampled = false,
                      const std::function<void(RowBuilder&)>& add_more = {});

// Of the group's mean step.
Table ledger_of(const StepGroup& group);

Value causes_cell(const TimeByCause& times);

}  // namespace ridgeline
