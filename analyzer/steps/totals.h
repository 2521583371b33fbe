// What any number of steps add up to, in bounded memory.
#pragma once

#include <map>

#include "analyzer/steps/finder.h"
#include "analyzer/store/distribution.h"

namespace ridgeline {

struct PhaseTotal {
  int64_t count = 0;  // of steps, or of stretches between them
  int64_t total_ns = 0;
};

struct RunTotals {
  std::array<PhaseTotal, kPhaseNames.size()> phases{};
  std::array<int64_t, kWarmUpReasons> warm_up_ns{};  // what each reason explains
  int64_t steps = 0;
  int64_t rows = 0;     // one for each step and device
  int64_t finders = 0;  // a bit for each that found any
  int64_t devices = 0;  // the most that a step uses
  Ledger ledger;        // of all steps

  [[nodiscard]] const PhaseTotal& operator[](Phase phase) const { return phases.at(static_cast<size_t>(phase)); }
};

inline constexpr size_t kSlowestSteps = 3;

// The steady steps of one phase and kind, on the device that is busiest in them.
struct GroupTotals {
  Step first;
  Step last;
  std::array<Step, kSlowestSteps> slowest;  // slowest first
  int64_t count = 0;
  int64_t warm_up_steps = 0;  // that lead to them
  Ledger ledger;
  int64_t launches = 0;
  int64_t tokens = 0;
  int64_t padding = 0;
  int64_t steps_with_tokens = 0;
  int64_t recording_ns = 0;
  int64_t median_ns = 0;
  int64_t p95_ns = 0;
  int64_t unrecorded_median_ns = 0;

  [[nodiscard]] int64_t mean(int64_t total) const;
  [[nodiscard]] int64_t unrecorded_mean_ns() const { return mean(ledger.span_ns() - recording_ns); }
  // The length that goes with their mean work. That is the median, unless they have prompts, which differ in length.
  [[nodiscard]] int64_t unrecorded_usual_ns() const {
    return last.activity == Phase::prefill || last.activity == Phase::mixed ? unrecorded_mean_ns()
                                                                            : unrecorded_median_ns;
  }
  // Without the recording. Nothing unless every step's tokens are known.
  [[nodiscard]] std::optional<double> tokens_per_second() const;
  [[nodiscard]] const StepFinder& finder() const { return step_finders().at(last.finder); }
  [[nodiscard]] bool repeats() const { return finder().marking != Marking::none; }
};

struct WeightedStep {
  Step step;
  double weight;  // how many steps it stands for
};

struct StepGroup : GroupTotals {
  // Up to a few hundred, shortest first. The longer a step, the likelier it is among them, and its weight makes up for
  // that. So a rare stall is neither missed nor overrated.
  std::vector<WeightedStep> sample;
  int64_t timed_steps = 0;  // with tracing off; if there are none, what recording added is an estimate
};

struct StepTotals : RunTotals {
  std::vector<StepGroup> groups;  // the one with most time first

  [[nodiscard]] const StepGroup* main() const { return groups.empty() ? nullptr : groups.data(); }
};

class StepAdder {
 public:
  // In order.
  void add(const Step& step);
  StepTotals totals() &&;

 private:
  struct Candidate {
    double priority;
    Step step;
  };
  struct Group {
    GroupTotals totals;
    Distribution lengths;
    Distribution unrecorded_lengths;
    std::map<int, int64_t> counts_by_class;  // of length
    std::vector<Candidate> candidates;       // a heap, with the least priority on top
  };

  static StepGroup finish(Group& group);

  RunTotals run_;
  std::map<std::tuple<Phase, int64_t, Id>, Group> groups_;
  Phase last_phase_ = Phase::loop;
};

}  // namespace ridgeline
