// From the counts of a launch to its FLOPs and bytes.
#pragma once

#include "analyzer/analysis/inspection/inspected_kernel.h"
#include "analyzer/model/roofs/roofs.h"

namespace ridgeline {

using FlopsByType = std::array<double, kNumberTypeNames.size()>;

FlopsByType flops_by_type(const InspectedKernel& kernel);
// What its loads and stores ask for, without the rest of the sectors that they touch.
double requested_bytes_of(const inspected::Counts& counts);
// NaN if it was not counted.
double memory_bytes_of(const inspected::Counts& counts);
// The warps that an SM held while it had any, as a share of its most. NaN if that is unknown.
double achieved_occupancy_of(const inspected::Counts& counts, const DeviceProperties& device);

// The FLOPs are those of the type that takes longest. Nothing if a pass is missing.
std::optional<Work> useful_work_of(const InspectedKernel& kernel, const Roofs& roofs);

}  // namespace ridgeline
