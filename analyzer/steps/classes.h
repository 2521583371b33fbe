// Gives steps their phases and kinds, and sets warm-up apart.
#pragma once

#include "analyzer/steps/measuring.h"

namespace ridgeline {

class StepClassifier {
 public:
  // Each batch follows the last, and has the stretches between its steps too. What is usual is judged within it.
  void classify(std::span<MeasuredStep> batch);

 private:
  void give_phases(std::span<MeasuredStep> batch);
  void set_warm_up_apart(const std::vector<MeasuredStep*>& steps);
  void give_kinds(const std::vector<MeasuredStep*>& steps);
  int64_t kind_of(const StepTraits& traits, bool may_be_new);

  int64_t training_steps_ = 0;
  int64_t other_steps_ = 0;
  bool is_evaluating_ = false;
  bool generates_ = false;
  // The series whose first steady step has come.
  std::set<std::pair<Phase, uint64_t>> steady_series_;
  std::vector<StepTraits> kinds_;  // the first step of each
};

}  // namespace ridgeline
