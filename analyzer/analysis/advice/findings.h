// Applies rules to a run's usual steps.
#pragma once

#include "analyzer/analysis/advice/finding.h"
#include "analyzer/analysis/advice/step_evidence.h"
#include "analyzer/analysis/roofline/roofline.h"
#include "analyzer/analysis/steps/steps.h"

namespace ridgeline {

// A rule has one of the two functions.
struct Rule {
  Finding (*in_step)(const StepEvidence&) = nullptr;
  Finding (*in_run)(const Trace&, const StepGroup& steady) = nullptr;
  bool needs_repetition = false;  // since every program does this once
};

struct Advice {
  std::vector<Finding> findings;  // best first, without those that save little
  bool is_sampled = false;        // a few steps stood for all
};

// For the main steps, which there must be. `roofline` is of a selection that holds them.
Advice advice_of(std::span<const Rule> rules, const ProcessSteps& run, const Roofline& roofline);

// The time that these steps together wait for the program's own work on the host, which no rule looks into.
int64_t unexplained_idle_ns(const StepGroup& steps);

}  // namespace ridgeline
