// The device's busy and idle time by the stacks of code that caused it, as flame graphs show time.
#pragma once

#include "analyzer/analysis/steps/steps.h"

namespace ridgeline {

struct TimeStacks {
  using Frames = std::vector<std::string>;  // from the outermost
  std::map<Frames, double> gpu_ns;
  std::map<Frames, double> idle_ns;
};

// Totals of the main steps, or without any, of the selected stretches.
TimeStacks time_stacks_of(const ProcessSteps& run);

}  // namespace ridgeline
