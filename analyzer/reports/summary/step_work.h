// What the summary says of the work in a usual step.
#pragma once

#include "analyzer/analysis/summary/step_work.h"
#include "analyzer/table/report.h"
#include "analyzer/table/table.h"

namespace ridgeline {

// The ledger's bars, with what bounds the computing and what is copied.
Bars bars_of_step(const StepGroup& steps, const StepWork& work);
// The longest few operators, and the others together.
Table operators_per_step(const Trace& trace, const StepWork& work);

}  // namespace ridgeline
