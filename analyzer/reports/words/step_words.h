// What the reports about steps say of them.
#pragma once

#include "analyzer/analysis/steps/steps.h"
#include "analyzer/analysis/summary/step_work.h"
#include "analyzer/table/report.h"

namespace ridgeline {

inline constexpr const char* kNoSteps = "No steps: nothing is launched here, and no operator runs.";

std::string in_words(IdleCause cause);
// Empty for a steady step.
std::string in_words(WarmUp reason);
// "training", or "kind 2" for a loop of unknown meaning.
std::string kind_in_words(const Step& step);
// "start-up", or "before the first step" if the trace may begin after the program did.
std::string phase_name_in_words(Phase phase, const Header& header);
// "A training step"
std::string a_step_of(Phase phase);

// The main steps' is followed by where the whole run's time went.
Conclusion conclusion_of_steps(const ProcessSteps& run, const StepGroup& group, const Utilisations& utilisations = {});
// A bar for each account that has time; none if the steps use no device.
Bars ledger_bars(const StepGroup& group, const std::function<void(Account, Bars::Bar&)>& add_detail = {});

// "The 58 s run: start-up 19 s, training 24 s, 3 checkpoints 9.4 s."
std::string phases_in_words(const ProcessSteps& run);
// The count and median of each group but the main one; empty if there is none.
std::string other_kinds_in_words(const StepTotals& totals, const Utilisations& utilisations = {});
// The steady steps that are far longer than the median of their group, each with its cause.
std::vector<std::string> slowest_in_words(const StepTotals& totals);

inline constexpr const char* kNoHost =
    "This trace has only the GPU's work, so it cannot tell what the GPU waited for. Record the calls that launch it "
    "too.";

// "data loading 27.0 ms, launch 3.00 ms": the largest, given the mean of each.
std::string causes_in_words(const TimeByCause& times, size_t most);

}  // namespace ridgeline
