#include "analyzer/steps/classes.h"

#include <algorithm>
#include <map>

#include "analyzer/steps/thresholds.h"

namespace ridgeline {
namespace {

Phase activity_of(const MeasuredStep& step) { return step.parts[0].activity; }
int64_t length_of(const MeasuredStep& step) { return length_of(step.parts[0].run); }
WarmUp warm_up_of(const MeasuredStep& step) { return step.parts[0].warm_up; }
std::pair<Phase, uint64_t> phase_and_model(const MeasuredStep& step) { return {activity_of(step), step.traits.model}; }

int64_t least_idle_ns(const MeasuredStep& step) {
  return std::ranges::min(step.parts, {}, [](const Step& part) { return part.ledger[Account::idle]; })
      .ledger[Account::idle];
}

void set_warm_up(MeasuredStep& step, WarmUp reason, int64_t explained_ns) {
  for (Step& part : step.parts) {
    part.warm_up = reason;
    part.warm_up_ns = std::min(explained_ns, length_of(step));
  }
}

struct UsualValues {
  std::vector<int64_t> lengths, idle_times, allocation_counts;
  int64_t length_ns = 0;
  int64_t idle_ns = 0;
  int64_t allocations = 0;
};

// The longest sign that counts. A program may allocate in every step, so that counts only at the start.
std::pair<WarmUp, int64_t> sign_in(const MeasuredStep& step, const UsualValues& usual, bool is_leading) {
  std::pair<WarmUp, int64_t> longest{WarmUp::none, share_of(length_of(step), threshold::kShareOfASign)};
  for (size_t i = 1; i < kWarmUpReasons; ++i) {
    const auto reason = static_cast<WarmUp>(i);
    if (reason == WarmUp::first_allocations && (!is_leading || step.traits.allocations <= usual.allocations)) continue;
    if (step.traits.signs_ns.at(i) > longest.second) longest = {reason, step.traits.signs_ns.at(i)};
  }
  if (longest.first != WarmUp::none) return longest;
  if (!step.traits.is_inspected) return {};
  return {WarmUp::profiler_work, step.traits.signs_ns.at(static_cast<size_t>(WarmUp::profiler_work))};
}

WarmUp oddity_of_a_first_step(const MeasuredStep& step, const UsualValues& usual) {
  const int64_t more_idle_ns = least_idle_ns(step) - usual.idle_ns;
  if (more_idle_ns > share_of(usual.length_ns, threshold::kStepsOfASlowStart) && length_of(step) > 2 * usual.length_ns)
    return WarmUp::slow_first_run;
  // What the host does before a step's first launch is, for the very first, hidden in the start-up.
  const bool lacks_its_start = step.parts[0].number == 1 && activity_of(step) != Phase::prefill &&
                               -5 * more_idle_ns > usual.length_ns && 5 * length_of(step) < 4 * usual.length_ns;
  return lacks_its_start ? WarmUp::unknown_start : WarmUp::none;
}

double likeness(const StepTraits& a, const StepTraits& b) {
  if (a.model != 0 || b.model != 0) return a.model == b.model ? 1 : 0;
  if (a.names == b.names) return 1;
  return static_cast<double>((a.names & b.names).count()) / static_cast<double>((a.names | b.names).count());
}

}  // namespace

void StepClassifier::give_phases(std::span<MeasuredStep> batch) {
  std::array<int64_t, 2> passes{};  // over one token, and over several
  for (MeasuredStep& step : batch) {
    if (activity_of(step) == Phase::loop && step.traits.trains) {
      for (Step& part : step.parts) part.activity = Phase::training;
    }
    training_steps_ += activity_of(step) == Phase::training ? 1 : 0;
    if (activity_of(step) != Phase::loop) continue;
    ++other_steps_;
    if (const int64_t tokens = step.traits.first_lookup.tokens; tokens > 0) ++passes.at(tokens > 1 ? 1 : 0);
  }
  generates_ = generates_ || (passes[1] > 0 && passes[0] >= threshold::kDecodesPerPrefill * passes[1]);
  for (MeasuredStep& step : batch) {
    const StepTraits& traits = step.traits;
    is_evaluating_ = activity_of(step) != Phase::training && (is_evaluating_ || traits.enters_evaluation ||
                                                              (traits.loads_data && activity_of(step) == Phase::loop));
    if (activity_of(step) != Phase::loop) continue;
    const TokenLookup& lookup = traits.first_lookup;
    // Where most steps do not train, they are more likely to gather experience than to evaluate.
    const bool evaluates = training_steps_ > 0 && (is_evaluating_ || other_steps_ < training_steps_);
    // A range around a part of each step takes in the rest of the step before it, which the first one lacks.
    const bool lacks_its_training = step.parts[0].number == 1 && other_steps_ == 1 && evaluates && !is_evaluating_ &&
                                    step_finders().at(step.parts[0].finder).needs_marks();
    for (Step& part : step.parts) {
      if (generates_ && lookup.tokens > 0) {
        part.activity = lookup.tokens == 1 ? Phase::decode : Phase::prefill;
        part.tokens = lookup.sequences * lookup.tokens;
      } else if (evaluates) {
        part.activity = lacks_its_training ? Phase::training : Phase::evaluation;
      }
    }
  }
}

void StepClassifier::set_warm_up_apart(const std::vector<MeasuredStep*>& steps) {
  std::map<std::pair<Phase, uint64_t>, UsualValues> usual;
  for (const MeasuredStep* step : steps) {
    UsualValues& own = usual[phase_and_model(*step)];
    own.lengths.push_back(length_of(*step));
    own.idle_times.push_back(least_idle_ns(*step));
    own.allocation_counts.push_back(step->traits.allocations);
  }
  for (auto& [series, own] : usual) {
    own.length_ns = lower_median(own.lengths);
    own.idle_ns = lower_median(own.idle_times);
    own.allocations = lower_median(own.allocation_counts);
  }
  const bool starts_run = steady_series_.empty();
  std::map<WarmUp, size_t> by_reason;
  for (MeasuredStep* step : steps) {
    const UsualValues& own = usual.at(phase_and_model(*step));
    const bool is_leading = !steady_series_.contains(phase_and_model(*step));
    auto [reason, explained_ns] = sign_in(*step, own, is_leading);
    if (is_leading && reason == WarmUp::none) reason = oddity_of_a_first_step(*step, own);
    set_warm_up(*step, reason, explained_ns);
    // The second step may be the first to allocate or to compile.
    if (is_leading && reason == WarmUp::none && step->parts[0].number > 1)
      steady_series_.insert(phase_and_model(*step));
    ++by_reason[reason];
  }
  const WarmUp last_reason = warm_up_of(*steps.back());
  const bool never_ends = by_reason[last_reason] > std::max(threshold::kLongestWarmUp, steps.size() / 2);
  for (MeasuredStep* step : steps) {
    const bool is_all_there_is = starts_run && by_reason[WarmUp::none] == 0 && step == steps.back();
    if ((never_ends && warm_up_of(*step) == last_reason && !step->traits.is_inspected) || is_all_there_is)
      set_warm_up(*step, WarmUp::none, 0);
  }
}

int64_t StepClassifier::kind_of(const StepTraits& traits, bool may_be_new) {
  const auto likeness_to = [&](const StepTraits& kind) { return likeness(traits, kind); };
  auto nearest = std::ranges::max_element(kinds_, {}, likeness_to);
  if (kinds_.empty() ||
      (may_be_new && kinds_.size() < threshold::kMostKinds && likeness_to(*nearest) < threshold::kLikenessOfAKind))
    nearest = kinds_.insert(kinds_.end(), traits);
  return nearest - kinds_.begin();
}

void StepClassifier::give_kinds(const std::vector<MeasuredStep*>& steps) {
  // A step of warm-up does more than its kind usually does, so it founds none.
  for (const bool is_steady : {true, false}) {
    for (MeasuredStep* step : steps) {
      if (activity_of(*step) != Phase::loop || (warm_up_of(*step) == WarmUp::none) != is_steady) continue;
      const int64_t kind = kind_of(step->traits, is_steady || step->traits.model != 0);
      for (Step& part : step->parts) part.kind = kind;
    }
  }
}

void StepClassifier::classify(std::span<MeasuredStep> batch) {
  give_phases(batch);
  std::vector<MeasuredStep*> steps;
  for (MeasuredStep& step : batch) {
    if (step.parts[0].is_step()) steps.push_back(&step);
  }
  if (steps.empty()) return;
  set_warm_up_apart(steps);
  give_kinds(steps);
}

}  // namespace ridgeline
