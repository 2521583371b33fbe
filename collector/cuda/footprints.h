// The allocations that a launch's arguments point into.
#pragma once

#include "collector/cuda/kernel_arguments.h"

namespace ridgeline::cuda {

// From the calls rather than CUPTI's records of them, which come too late for the next launch.
void on_allocated(uint64_t address, uint64_t bytes);
void on_freed(uint64_t address);

void remember_footprint(uint32_t correlation, const Launch& launch);
// As ArgumentDescriptions; empty if the launch has none.
std::string footprint_of_launch(uint32_t correlation);

}  // namespace ridgeline::cuda
