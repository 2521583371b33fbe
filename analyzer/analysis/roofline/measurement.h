// From a row's share of the counters to its bytes and FLOPs.
#pragma once

#include "analyzer/analysis/inspection/inspections.h"
#include "analyzer/analysis/roofline/roofline.h"
#include "analyzer/model/kernels/kernel_name.h"
#include "analyzer/store/totals.h"

namespace ridgeline {

// Hopper's older tensor instructions keep the pipe busy for longer, so a kernel's cycles are restated as those of its
// warpgroup instructions. They become NaN if nothing tells which it uses.
SampledTotals in_warpgroup_cycles(SampledTotals sampled, const KernelName& name, const LaunchShape& shape);

// Fills in the row's measurement, and takes it for the row's work where nothing better is known. `type` is the one
// that its tensor cores would multiply.
void apply_samples(const SampledTotals& sampled, const DeviceProperties& device, std::optional<NumberType> type,
                   RooflineRow& row);

// The same from the counts of --inspect, which it also gives to the row's kernels.
void apply_inspections(const Inspections& inspections, RooflineRow& row);

}  // namespace ridgeline
