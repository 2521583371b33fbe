#include "analyzer/analysis/steps/measured_cost.h"

#include <algorithm>
#include <cmath>

#include "analyzer/steps/events.h"

namespace ridgeline {

std::optional<MeasuredCost> MeasuredCost::of(const TimedSteps& timed, const StepTotals& whole) {
  constexpr double kNoise = 0.1, kLeastShareOfSteps = 0.9;
  const StepGroup* main = whole.main();
  if (main == nullptr || !main->repeats() || main->median_ns <= 0 || timed.count <= 0 || timed.unrecorded_ns <= 0 ||
      timed.recorded_ns <= 0)
    return std::nullopt;
  const auto median_ns = static_cast<double>(main->median_ns);
  const double turns = median_ns / static_cast<double>(timed.recorded_ns);
  // Where a turn is several steps, or a part of one, its slowdown is a step's only if it holds little else.
  // A host that runs ahead of the GPU has turns of any length over a few steps, but not over many.
  const bool is_a_step =
      std::abs(turns - 1) <= kNoise || std::abs(static_cast<double>(timed.unrecorded_ns) / median_ns - 1) <= kNoise;
  int64_t turns_ns = 0;
  for (const Phase phase : {Phase::start_up, Phase::pause, Phase::shutdown})
    accumulate(turns_ns, whole.phases.at(static_cast<size_t>(phase)).total_ns);
  for (const StepGroup& group : whole.groups) accumulate(turns_ns, group.ledger.span_ns());
  if (!is_a_step && main->ledger.span_ns() < share_of(turns_ns, kLeastShareOfSteps)) return std::nullopt;
  const double unrecorded_ns = static_cast<double>(timed.unrecorded_ns) * (is_a_step ? 1 : turns);
  const double busy_share = known(main->last.device) ? 1 - static_cast<double>(main->ledger[Account::idle]) /
                                                               static_cast<double>(main->ledger.span_ns())
                                                     : 0;
  // Tracing lengthens very short kernels too, so a busy GPU may gain a little.
  if (unrecorded_ns > (1 + kNoise) * median_ns || unrecorded_ns < (1 - 2 * kNoise) * busy_share * median_ns)
    return std::nullopt;
  MeasuredCost cost;
  cost.example_ = main->last;
  cost.timed_steps_ = timed.count;
  cost.unrecorded_ns_ = std::llround(unrecorded_ns);
  cost.added_share_ = std::max(0.0, 1 - unrecorded_ns / median_ns);
  return cost;
}

bool MeasuredCost::covers(const Step& step) const {
  return step.is_steady() && step.activity == example_.activity && step.kind == example_.kind;
}

void MeasuredCost::apply_to(Step& step) const {
  if (covers(step)) step.recording_ns = share_of(step.ledger.span_ns(), added_share_);
}

void MeasuredCost::apply_to_whole(StepTotals& whole) const {
  StepGroup& main = whole.groups.front();
  for (Step* step : {&main.first, &main.last}) apply_to(*step);
  for (Step& step : main.slowest) apply_to(step);
  for (WeightedStep& each : main.sample) apply_to(each.step);
  main.recording_ns = share_of(main.ledger.span_ns(), added_share_);
  main.unrecorded_median_ns = unrecorded_ns_;
  mark(whole);
}

void MeasuredCost::mark(StepTotals& totals) const {
  for (StepGroup& group : totals.groups) {
    if (covers(group.last)) group.timed_steps = timed_steps_;
  }
}

}  // namespace ridgeline
