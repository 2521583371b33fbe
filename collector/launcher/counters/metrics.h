// Which of the GPU's metrics are sampled. Chips and releases of CUPTI name them differently, and all must fit into one
// pass.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "collector/cuda/driver/device_facts.h"
#include "collector/cuda/profiling/passes.h"

namespace ridgeline::counters {

enum class Formula {
  count,                     // the metrics' sum, per second
  percentage,                // as a share of 1
  percent_of_memory_cycles,  // then the number of those cycles
  percent_of_bandwidth,      // at the memory's nominal clock
};

// How one counter track follows from a sample's metrics.
struct Track {
  const char* name;
  Formula formula;
  std::vector<size_t> operands;  // positions in Metrics::names
};

struct Metrics {
  Chip chip;
  DeviceProperties device;
  std::vector<const char*> names;
  std::vector<Track> tracks;
  std::vector<uint8_t> configuration;

  // `values` has one for each name.
  [[nodiscard]] double value_of(const Track& track, std::span<const double> values, int64_t length_ns) const;
};
// Throws Unavailable if not even the memory's traffic can be counted.
Metrics choose_metrics(void* cupti, const cuda::DeviceFacts& device);

}  // namespace ridgeline::counters
