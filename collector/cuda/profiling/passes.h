// Fits metrics into one pass of a chip's counters.
#pragma once

#include <memory>
#include <vector>

#include "collector/cuda/profiling/cupti_calls.h"

namespace ridgeline::counters {

// Turns raw counters into metrics. Not for use from two threads at once.
using Evaluator = std::shared_ptr<CUpti_Profiler_Host_Object>;

struct Chip {
  void* cupti;
  CUpti_ProfilerType profiler;
  std::string name;

  [[nodiscard]] Evaluator new_evaluator() const;
  // Empty unless the chip has them all and counts them in one pass.
  [[nodiscard]] std::vector<uint8_t> configuration_for(std::vector<const char*> metrics) const;
};

// Throws Unavailable if CUPTI does not know it.
Chip chip_of(void* cupti, CUpti_ProfilerType profiler, size_t device);

}  // namespace ridgeline::counters
