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
  Finding (*in_run)(const ProcessSteps&) = nullptr;
  bool needs_repetition = false;  // since every program does this once
};

struct Advice {
  std::vector<Finding> findings;  // best first, without those that save little
  bool is_sampled = false;        // a few steps stood for all
  // Of the mean step, as recorded.
  double measured_ns = 0;
  double replayed_ns = 0;
  double unjudged_idle_ns = 0;    // in which the host does what no sample names
  double unjudged_kernel_ns = 0;  // whose work is unknown
};

// For the main steps, which there must be. `roofline` is of a selection that holds them.
Advice advice_of(std::span<const Rule> rules, const ProcessSteps& run, const Roofline& roofline);

}  // namespace ridgeline
