#include "analyzer/analysis/inspection/counted_work.h"

#include "analyzer/model/kernels/occupancy.h"

namespace ridgeline {
namespace {

using inspected::Count;

constexpr auto kTensorCounts = std::to_array<std::pair<Count, NumberType>>({
    {Count::tensor_fp64_flops, NumberType::fp64},
    {Count::tensor_tf32_flops, NumberType::tf32},
    {Count::tensor_fp16_flops, NumberType::fp16},
    {Count::tensor_bf16_flops, NumberType::bf16},
    {Count::tensor_fp8_flops, NumberType::fp8},
    {Count::tensor_fp4_flops, NumberType::fp4},
    {Count::tensor_int8_flops, NumberType::int8},
});

// Instructions for halves also convert them and load constants, so they count only where they outnumber the rest.
double half_flops_of(const InspectedKernel& kernel) {
  constexpr double kConstantsOfAThread = 4;
  const inspected::Counts& counts = kernel.counts;
  const double threads = static_cast<double>(blocks_of(kernel.config.shape)) *
                         static_cast<double>(threads_per_block_of(kernel.config.shape));
  const double multiply_adds =
      counts[Count::fp16_multiply_adds] > kConstantsOfAThread * threads ? counts[Count::fp16_multiply_adds] : 0;
  const double others = counts.or_zero(Count::fp16_adds) + counts.or_zero(Count::fp16_multiplies);
  double wider = 0;
  for (const Count each : {Count::fp32_adds, Count::fp32_multiplies, Count::fp32_multiply_adds, Count::fp64_adds,
                           Count::fp64_multiplies, Count::fp64_multiply_adds})
    wider += counts.or_zero(each);
  // Each works on a pair.
  return multiply_adds + others > 2 * wider && !counts.uses_tensor_cores() ? 4 * multiply_adds + 2 * others : 0;
}

}  // namespace

FlopsByType flops_by_type(const InspectedKernel& kernel) {
  const inspected::Counts& counts = kernel.counts;
  FlopsByType flops{};
  const auto add = [&](NumberType type, double amount) { flops.at(static_cast<size_t>(type)) += amount; };
  add(NumberType::fp32, counts.or_zero(Count::fp32_adds) + counts.or_zero(Count::fp32_multiplies) +
                            2 * counts.or_zero(Count::fp32_multiply_adds));
  add(NumberType::fp64, counts.or_zero(Count::fp64_adds) + counts.or_zero(Count::fp64_multiplies) +
                            2 * counts.or_zero(Count::fp64_multiply_adds));
  add(NumberType::fp16, half_flops_of(kernel));
  for (const auto& [count, type] : kTensorCounts) add(type, counts.or_zero(count));
  return flops;
}

double requested_bytes_of(const inspected::Counts& counts) {
  // Bulk copies do not say how much they move, but waste nothing.
  const double by_threads =
      counts[Count::load_bytes] + counts[Count::store_bytes] + counts.or_zero(Count::async_load_bytes);
  return counts[Count::bulk_copies] > 0 ? std::fmax(by_threads, inspected::kSectorBytes * counts[Count::l2_sectors])
                                        : by_threads;
}

double memory_bytes_of(const inspected::Counts& counts) {
  return counts[Count::memory_read_bytes] + counts[Count::memory_written_bytes];
}

double achieved_occupancy_of(const inspected::Counts& counts, const DeviceProperties& device) {
  if (device.threads_per_sm <= 0 || !(counts[Count::active_cycles] > 0)) return NAN;
  return counts[Count::warp_cycles] / counts[Count::active_cycles] * inspected::kWarpThreads /
         static_cast<double>(device.threads_per_sm);
}

std::optional<Work> useful_work_of(const InspectedKernel& kernel, const Roofs& roofs) {
  const inspected::Counts& counts = kernel.counts;
  // The first cache may serve a request, and so may the second if its data was there before, or stays there afterwards.
  const double asked = std::fmin(requested_bytes_of(counts), inspected::kSectorBytes * counts[Count::l2_sectors]);
  const double moved = memory_bytes_of(counts);
  if (!kernel.is_counted() || std::isnan(asked + moved)) return std::nullopt;
  Work work{.bytes = asked <= moved + static_cast<double>(value_or(roofs.cache_bytes, 0)) ? asked : moved};
  const FlopsByType flops = flops_by_type(kernel);
  if (counts.uses_tensor_cores()) {
    const auto* used = std::ranges::find_if(kTensorCounts, [&](const auto& each) { return counts[each.first] > 0; });
    if (used != kTensorCounts.end()) std::tie(work.flops, work.type) = std::pair(counts[used->first], used->second);
    work.is_product = true;
    return work;
  }
  const auto time_for = [&](NumberType type) {
    const bool has_peaks = roofs.peak(NumberType::fp32) && roofs.peak(type) && type != NumberType::fp16;
    return flops.at(static_cast<size_t>(type)) *
           (has_peaks ? roofs.peak(NumberType::fp32)->per_s / roofs.peak(type)->per_s : 1);
  };
  work.type = std::ranges::max({NumberType::fp32, NumberType::fp64, NumberType::fp16}, {}, time_for);
  work.flops = flops.at(static_cast<size_t>(work.type));
  return work;
}

}  // namespace ridgeline
