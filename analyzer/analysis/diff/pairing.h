// Matches the steps of two runs that do the same work, so that differences in their inputs are not taken for noise.
#pragma once

#include <vector>

#include "analyzer/analysis/diff/estimate.h"
#include "analyzer/steps/step.h"

namespace ridgeline {

// A step on all its devices.
struct ComparedStep {
  int64_t number;
  int64_t position;  // among the steps of its phase, warm-up included
  int64_t kind;
  int64_t input_sizes;
  TimeRange host;
  int64_t events;
  double step_ns;
  double gpu_ns;
  double idle_ns;  // of the device that has least
  double launches;
};

// Positions in each run's list.
struct StepMatch {
  std::vector<size_t> before;
  std::vector<size_t> after;

  [[nodiscard]] double weight() const { return static_cast<double>(before.size() + after.size()); }
};

enum class PairedBy { nothing, input_sizes, position };
inline constexpr std::array kPairingNames{"none", "sizes", "position"};

struct Pairing {
  // Neither list is empty.
  Pairing(std::vector<ComparedStep> steps_before, std::vector<ComparedStep> steps_after);

  [[nodiscard]] Estimate estimate(double ComparedStep::* value) const;
  [[nodiscard]] int64_t steps_used(std::vector<size_t> StepMatch::* side) const;

  std::vector<ComparedStep> before;
  std::vector<ComparedStep> after;
  std::vector<StepMatch> matches;
  PairedBy basis = PairedBy::nothing;
  int64_t outliers = 0;  // that are left out
};

}  // namespace ridgeline
