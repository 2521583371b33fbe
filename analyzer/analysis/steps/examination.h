// Reads the events of chosen steps, for the analyses that need more than ledgers.
#pragma once

#include "analyzer/analysis/steps/analysed_excerpt.h"
#include "analyzer/analysis/steps/steps.h"

namespace ridgeline {

// Visits steps in the order of their times, reading neighbours together.
class StepExaminer {
 public:
  using Visitor = std::function<void(const WeightedStep&, const AnalysedExcerpt&)>;

  StepExaminer(const Trace& trace, Id process, Visitor visit);

  // It leaves out a step that is too long to hold in memory.
  void add(const WeightedStep& step);
  void finish();

 private:
  const Trace& trace_;
  Id process_;
  Visitor visit_;
  Roles roles_{trace_};
  std::vector<WeightedStep> waiting_;
};

// Visits every step of the group if the options ask for all. Otherwise a few with about `most_events` stand for them,
// slow ones among them, and their weights add up to the group's count. Returns whether they were only a sample.
bool examine(const ProcessSteps& run, const StepGroup& group, int64_t most_events, const StepExaminer::Visitor& visit);

// The same for the main steps. Without any, it visits the first of the selected stretches.
bool examine_main_or_selected(const ProcessSteps& run, int64_t most_events, const StepExaminer::Visitor& visit);

}  // namespace ridgeline
