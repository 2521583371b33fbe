// Why a kernel is slow. A cause must both be present and be able to explain much of the time.
#pragma once

#include "analyzer/analysis/inspection/inspected_kernel.h"
#include "analyzer/model/roofs/roofs.h"

namespace ridgeline {

// Nothing if the counts show no cause, or if mending it would gain little. docs/kernels.md has the thresholds.
std::optional<Diagnosis> diagnose(const InspectedKernel& kernel, const Roofs& roofs, const DeviceProperties& device);

}  // namespace ridgeline
