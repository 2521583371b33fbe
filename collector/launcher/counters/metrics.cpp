#include "collector/launcher/counters/metrics.h"

#include <algorithm>
#include <utility>

#include "schemas/sampled.h"

namespace ridgeline::counters {
namespace {

struct Candidate {
  const char* track;
  Formula formula;
  std::array<const char*, 2> metrics;  // the second may be null
};

// In order of need. For each track, the first whose metrics the chip has and that still fits is taken. Before 12.9,
// CUPTI samples the memory's traffic only as a percentage of its peak.
constexpr auto kCandidates = [] {
  using namespace sampled;
  using enum Formula;
  return std::to_array<Candidate>({
      {kReadBytes, count, {"dram__bytes_read.sum"}},
      {kReadBytes, count, {"dram__bytes_op_read.sum"}},
      {kReadBytes,
       percent_of_memory_cycles,
       {"dram__read_throughput.avg.pct_of_peak_sustained_elapsed", "dram__cycles_elapsed.avg"}},
      {kReadBytes, percent_of_bandwidth, {"dramc__read_throughput.avg.pct_of_peak_sustained_elapsed"}},
      {kWrittenBytes, count, {"dram__bytes_write.sum"}},
      {kWrittenBytes, count, {"dram__bytes_op_write.sum"}},
      {kWrittenBytes,
       percent_of_memory_cycles,
       {"dram__write_throughput.avg.pct_of_peak_sustained_elapsed", "dram__cycles_elapsed.avg"}},
      {kWrittenBytes, percent_of_bandwidth, {"dramc__write_throughput.avg.pct_of_peak_sustained_elapsed"}},
      {kTensorCycles, count, {"sm__pipe_tensor_cycles_active_realtime.sum"}},
      {kTensorCycles, count, {"sm__pipe_tensor_cycles_active.sum"}},
      {kTensorShare, percentage, {"sm__pipe_tensor_cycles_active_realtime.avg.pct_of_peak_sustained_elapsed"}},
      {kTensorShare, percentage, {"sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"}},
      {kFmaInstructions, count, {"sm__inst_executed_pipe_fma.sum"}},
      {kFmaInstructions, count, {"sm__inst_executed_pipe_fma_realtime.sum"}},
      // From GA10x on, the FMA pipe is two.
      {kFmaInstructions,
       count,
       {"sm__inst_executed_pipe_fmaheavy_realtime.sum", "sm__inst_executed_pipe_fmalite_realtime.sum"}},
      {kFmaInstructions, count, {"sm__inst_executed_pipe_fmaheavy.sum", "sm__inst_executed_pipe_fmalite.sum"}},
  });
}();

bool can_compute(Formula formula, const DeviceProperties& device) {
  if (formula == Formula::percent_of_bandwidth && device.memory_clock_khz <= 0) return false;
  return formula == Formula::count || formula == Formula::percentage || device.memory_bus_bits > 0;
}

void add_if_it_fits(const Candidate& candidate, Metrics& metrics) {
  std::vector<const char*> names = metrics.names;
  Track track{candidate.track, candidate.formula};
  for (const char* name : candidate.metrics) {
    if (name == nullptr) continue;
    track.operands.push_back(std::ranges::find(names, std::string_view(name)) - names.begin());
    if (track.operands.back() == names.size()) names.push_back(name);
  }
  std::vector<uint8_t> configuration = metrics.chip.configuration_for(names);
  if (configuration.empty()) return;
  metrics.names = std::move(names);
  metrics.tracks.push_back(std::move(track));
  metrics.configuration = std::move(configuration);
}

}  // namespace

double Metrics::value_of(const Track& track, std::span<const double> values, int64_t length_ns) const {
  const double first = values[track.operands.at(0)];
  const double second = track.operands.size() > 1 ? values[track.operands[1]] : 0;
  const double per_s = 1e9 / static_cast<double>(length_ns);
  // The bus moves data on both edges of the memory's clock.
  const double bytes_per_cycle = 2 * static_cast<double>(device.memory_bus_bits) / 8;
  switch (track.formula) {
    case Formula::count: return (first + second) * per_s;
    case Formula::percentage: return first / 100;
    case Formula::percent_of_memory_cycles: return first / 100 * bytes_per_cycle * second * per_s;
    case Formula::percent_of_bandwidth: break;
  }
  return first / 100 * bytes_per_cycle * 1e3 * static_cast<double>(device.memory_clock_khz);
}

Metrics choose_metrics(void* cupti, const cuda::DeviceFacts& device) {
  const DeviceProperties& properties = device.properties;
  if (known(properties.compute_major) &&
      std::pair(properties.compute_major, properties.compute_minor) < std::pair<int64_t, int64_t>(7, 5)) {
    throw cuda::Unavailable("Counters need a Turing or later GPU, and " + device.name + " is older.");
  }
  start_profiling_apis(cupti);
  Metrics metrics{chip_of(cupti, CUPTI_PROFILER_TYPE_PM_SAMPLING, device.ordinal), properties};
  const auto has = [&](const char* track) { return std::ranges::count(metrics.tracks, track, &Track::name) > 0; };
  for (const Candidate& candidate : kCandidates) {
    if (!has(candidate.track) && can_compute(candidate.formula, properties)) add_if_it_fits(candidate, metrics);
  }
  if (!has(sampled::kReadBytes) || !has(sampled::kWrittenBytes))
    throw cuda::Unavailable(path_of(cupti) + " cannot sample the memory traffic of " + device.name + ".");
  return metrics;
}

}  // namespace ridgeline::counters
