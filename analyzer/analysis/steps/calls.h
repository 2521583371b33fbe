// A step's GPU work, gathered into the calls of the roofline's rows.
#pragma once

#include "analyzer/analysis/roofline/roofline.h"

namespace ridgeline {

struct GpuCall {
  const RooflineRow* row = nullptr;  // null for a copy to or from elsewhere, and a memset with no operator
  std::vector<const WorkRow*> work;
  int64_t gpu_ns = 0;
  bool is_counted = true;  // false for a stray part of a call that is counted elsewhere
};

// The calls of the part of this work that is on the device, in order.
std::vector<GpuCall> calls_of(const Trace& trace, const Roofline& roofline, std::span<const WorkRow> launched,
                              Id device);

}  // namespace ridgeline
