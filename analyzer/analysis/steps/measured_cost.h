// Replaces the estimate of what recording added with what the clock of `prof-run --steps` measured.
#pragma once

#include "analyzer/steps/totals.h"
#include "analyzer/store/header.h"

namespace ridgeline {

class MeasuredCost {
 public:
  // Nothing if no steps were timed, or if those were plainly not like the recorded ones. `whole` is as estimated.
  static std::optional<MeasuredCost> of(const TimedSteps& timed, const StepTotals& whole);

  void apply_to(Step& step) const;
  // For totals that were added up from estimates.
  void apply_to_whole(StepTotals& whole) const;
  // For those of steps that it has been applied to.
  void mark(StepTotals& totals) const;

 private:
  [[nodiscard]] bool covers(const Step& step) const;

  Step example_;
  int64_t timed_steps_ = 0;
  int64_t unrecorded_ns_ = 0;
  double added_share_ = 0;  // of a recorded step
};

}  // namespace ridgeline
