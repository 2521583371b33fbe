// The steady steps that take far longer than the median of their group, and why.
#pragma once

#include <variant>

#include "analyzer/steps/totals.h"

namespace ridgeline {

struct SlowStep {
  const Step* step;
  int64_t excess_ns;
  // What has most of the excess; std::monostate stands for the profiler's own work.
  std::variant<std::monostate, Account, IdleCause> cause;
  int64_t cause_ns;
};

// The worst few, worst first.
std::vector<SlowStep> slow_steps_of(const StepTotals& totals);

}  // namespace ridgeline
