#include "analyzer/analysis/roofline/measurement.h"

#include <cmath>

#include "analyzer/analysis/inspection/counted_work.h"
#include "analyzer/model/kernels/occupancy.h"

namespace ridgeline {
namespace {

// Of a row's time. Short helpers beside its main kernel spoil little.
constexpr double kLeastTrustedShare = 0.8;
constexpr double kLeastTensorShare = 0.005;
constexpr double kTraceOfFmaShare = 0.1;
// A warp's 32 multiply-adds.
constexpr double kFlopsPerFmaInstruction = 64;

// Each of an SM's four schedulers issues one a cycle at most.
double fma_instructions_per_ns(const DeviceProperties& device) {
  return device.sms > 0 && device.clock_khz > 0
             ? 4e-6 * static_cast<double>(device.sms) * static_cast<double>(device.clock_khz)
             : NAN;
}

// Known for Hopper, where it was checked against products of known size.
std::optional<double> flops_per_tensor_cycle(const DeviceProperties& device, std::optional<NumberType> type) {
  if (device.compute_major != 9 || !type) return std::nullopt;
  switch (*type) {
    case NumberType::fp64: return 64;
    case NumberType::tf32: return 512;
    case NumberType::fp16:
    case NumberType::bf16: return 1024;
    case NumberType::fp8:
    case NumberType::int8: return 2048;
    default: return std::nullopt;
  }
}

void find_inspection(const Inspections& inspections, Id device, RooflineRow::Kernel& kernel) {
  // Those of its warm-up and of three passes.
  constexpr int64_t kFewestLaunches = 7;
  const double mean_ns = static_cast<double>(kernel.gpu_ns) / static_cast<double>(std::max<int64_t>(kernel.calls, 1));
  kernel.inspected = inspections.find(kernel.config, device, mean_ns);
  if (kernel.inspected != nullptr && kernel.inspected->work) {
    kernel.inspection =
        inspected::are_alike(kernel.inspected->usual_ns, mean_ns) ? Sampling::measured : Sampling::launches_differ;
  } else {
    kernel.inspection = inspections.runs_in_graph(kernel.config)                        ? Sampling::in_graph
                        : kernel.inspected != nullptr || kernel.calls < kFewestLaunches ? Sampling::too_few_launches
                                                                                        : Sampling::not_inspected;
  }
}

}  // namespace

SampledTotals in_warpgroup_cycles(SampledTotals sampled, const KernelName& name, const LaunchShape& shape) {
  constexpr int64_t kWarpgroupThreads = 128;
  constexpr double kOlderInstructionsShare = 2.0 / 3;
  // What a short or idle kernel has is from the edges of its neighbours.
  const bool is_its_own = sampled.too_short_ns < sampled.covered_ns &&
                          sampled.tensor_active_ns > kLeastTensorShare * static_cast<double>(sampled.covered_ns);
  if (name.by_warpgroups == true || name.type == NumberType::fp64) return sampled;
  // A warpgroup's instructions take an operand from shared memory.
  if (name.by_warpgroups == false || threads_per_block_of(shape) % kWarpgroupThreads != 0 || shape.shared_bytes == 0) {
    sampled.tensor_cycles *= is_its_own || name.by_warpgroups ? kOlderInstructionsShare : 1;
  } else if (is_its_own) {
    sampled.tensor_cycles = NAN;
  }
  return sampled;
}

void apply_samples(const SampledTotals& sampled, const DeviceProperties& device, std::optional<NumberType> type,
                   RooflineRow& row) {
  Measurement& found = row.measurement;
  const auto gpu_ns = static_cast<double>(row.performance.gpu_ns);
  const auto covered_ns = static_cast<double>(sampled.covered_ns);
  const auto trusted_ns = static_cast<double>(sampled.covered_ns - sampled.too_short_ns - sampled.overlapped_ns);
  if (covered_ns <= kLeastTrustedShare * gpu_ns) {
    found.status = Sampling::not_sampled;
    return;
  }
  if (trusted_ns < kLeastTrustedShare * covered_ns) {
    found.status = sampled.too_short_ns >= sampled.overlapped_ns ? Sampling::too_short : Sampling::overlapped;
    return;
  }
  const auto for_all_calls = [&](double amount) {
    return std::isnan(amount) ? std::nullopt : std::optional(std::round(amount * gpu_ns / covered_ns));
  };
  found = {.status = Sampling::measured, .bytes = for_all_calls(sampled.bytes)};
  if (!std::isnan(sampled.tensor_active_ns)) found.tensor_share = sampled.tensor_active_ns / covered_ns;
  // A neighbour's edge leaves a trace of tensor activity, which is nothing beside a busy FMA pipe.
  const double fma_share = sampled.fma_instructions / (covered_ns * fma_instructions_per_ns(device));
  const bool uses_tensor_cores = found.tensor_share > std::fmax(kLeastTensorShare, kTraceOfFmaShare * fma_share);
  if (uses_tensor_cores) {
    found.flops = for_all_calls(sampled.tensor_cycles * flops_per_tensor_cycle(device, type).value_or(NAN));
  } else if (found.tensor_share && type != NumberType::fp64) {
    // Double precision has a pipe of its own, which is not sampled.
    found.flops = for_all_calls(sampled.fma_instructions * kFlopsPerFmaInstruction);
  }
  if (row.kind == RooflineRow::Kind::collective || (row.basis != Basis::unknown && row.basis != Basis::footprint))
    return;
  row.basis = Basis::measured;
  row.performance.bytes_are_traffic = true;
  row.performance.work = {
      found.flops, found.bytes,
      uses_tensor_cores || type == NumberType::fp64 ? type.value_or(NumberType::fp32) : NumberType::fp32};
}

void apply_inspections(const Inspections& inspections, RooflineRow& row) {
  constexpr double kLeastInspectedShare = 0.95;
  if (row.kernels.empty() || row.kind == RooflineRow::Kind::collective) return;
  int64_t inspected_ns = 0, longest_missing_ns = -1;
  double moved = 0;
  Work sum;
  const Work* of_longest = nullptr;
  for (RooflineRow::Kernel& kernel : row.kernels) {
    find_inspection(inspections, row.device, kernel);
    if (kernel.inspection != Sampling::measured) {
      if (kernel.gpu_ns > longest_missing_ns)
        std::tie(row.measurement.status, longest_missing_ns) = std::pair(kernel.inspection, kernel.gpu_ns);
      continue;
    }
    const Work& work = *kernel.inspected->work;  // NOLINT(bugprone-unchecked-optional-access): it was measured
    if (of_longest == nullptr) of_longest = &work;
    accumulate(inspected_ns, kernel.gpu_ns);
    moved += memory_bytes_of(kernel.inspected->counts) * static_cast<double>(kernel.calls);
    add_times(sum.bytes, work.bytes, kernel.calls);
    if (work.type == of_longest->type && of_longest->flops) add_times(sum.flops, work.flops, kernel.calls);
  }
  if (of_longest == nullptr ||
      static_cast<double>(inspected_ns) < kLeastInspectedShare * static_cast<double>(row.kernel_ns))
    return;
  row.measurement = {Sampling::measured, moved, sum.flops};
  if (row.basis != Basis::unknown && row.basis != Basis::footprint) return;
  row.basis = Basis::measured;
  // A declaration may have given only FLOPs.
  const Work& before = row.performance.work;
  row.performance.work = before.flops ? Work{before.flops, sum.bytes, before.type, before.is_product}
                                      : Work{sum.flops, sum.bytes, of_longest->type, of_longest->is_product};
}

}  // namespace ridgeline
