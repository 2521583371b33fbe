// Memory that a program holds more of after each step.
#pragma once

#include "analyzer/analysis/steps/steps.h"

namespace ridgeline {

struct MemoryGrowth {
  struct Holder {
    Site line;
    std::string operator_name;
    int64_t bytes_per_step;
  };

  Id track = kUnknown;
  int64_t bytes_per_step = 0;  // 0 if it does not keep growing
  int64_t first_bytes = 0;
  int64_t last_bytes = 0;
  std::vector<Holder> holders;  // largest first
};

// Of the pool that grows fastest over the main steps. Nothing if there are no steps, or memory was not recorded.
std::optional<MemoryGrowth> growth_of(const ProcessSteps& run);

}  // namespace ridgeline
