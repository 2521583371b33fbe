// Operators pass tensors to each other through memory, where one kernel could keep them in registers.

#include "analyzer/analysis/advice/findings.h"
#include "analyzer/analysis/advice/rules/kernel_savings.h"
#include "analyzer/model/frameworks/registry.h"

namespace ridgeline {
namespace {

// Beside a tensor, one this many times smaller, such as its means, costs a fused kernel nothing.
constexpr double kTimesSmaller = 16;

// The call's largest input, if a compiler could fuse it with its neighbours.
std::optional<Tensor> fusible_input(const StepEvidence& step, const GpuCall& call) {
  if (!is_modelled(call) || call.row->performance.work.is_product || !call.row->performance.work.bytes ||
      !means(call.row->name, Meaning::builtin) || means(call.row->name, Meaning::never_fused) ||
      call.work[0]->pass == Pass::optimizer)
    return std::nullopt;
  const std::vector<Tensor> tensors = step.tensors_of(*call.work.back());
  const auto largest = std::ranges::max_element(tensors, {}, &Tensor::elements);
  return largest != tensors.end() ? std::optional(*largest) : std::nullopt;
}

// Traces do not say which tensor is which, but a fill reads none, and two copies alike are of two, such as q and k.
bool may_read_result(const GpuCall& call, const GpuCall& before) {
  const bool repeats_copy = means(call.row->name, Meaning::copy) && call.row == before.row;
  return !repeats_copy && !means(call.row->name, Meaning::fill);
}

Finding find_fusion(const StepEvidence& step) {
  KernelSavings savings(step);
  const std::span<const GpuCall> calls = step.calls;
  for (size_t first = 0, end = 1; first < calls.size(); first = end++) {
    const std::optional<Tensor> input = fusible_input(step, calls[first]);
    if (!input || calls[first].row->verdict.bound == Bound::latency) continue;
    double bytes = per_call(*calls[first].row, calls[first].row->performance.work.bytes);
    double passed_on = 0;
    for (; end < calls.size() && calls[end].work[0]->lane == calls[first].work[0]->lane; ++end) {
      const std::optional<Tensor> next = fusible_input(step, calls[end]);
      const double times_smaller = next ? input->elements() / next->elements() : 0;
      // Halves are as in a rotary embedding or a gated unit.
      const bool is_alike = times_smaller == 1 || times_smaller == 2 || times_smaller == 0.5;
      if (times_smaller < kTimesSmaller && !(is_alike && may_read_result(calls[end], calls[end - 1]))) break;
      const double own = per_call(*calls[end].row, calls[end].row->performance.work.bytes);
      bytes += own;
      // Written by one and read by the next.
      passed_on += std::min(own, 2 * next->dense_bytes());
    }
    const std::span<const GpuCall> chain = calls.subspan(first, end - first);
    const std::optional<double> fused_ns = tuned_ns(*calls[first].row, 0, bytes - passed_on, NumberType::fp32, 1);
    const double share =
        std::min(1 - passed_on / bytes, fused_ns.value_or(INFINITY) / static_cast<double>(gpu_ns_of(chain)));
    if (passed_on < bytes / kTimesSmaller) {
      // The compiler also writes its own kernels for these, which suit their shapes.
      for (const GpuCall& call : chain) savings.add_side_effect(call, share);
      continue;
    }
    savings.add_fused(chain, share,
                      {.facts = {{"operators", chain_of(chain)},
                                 {"bytes", fact::bytes(bytes)},
                                 {"fused_bytes", fact::bytes(bytes - passed_on)}}});
  }
  return savings.finding();
}

}  // namespace

Rule fusion_rule() { return {find_fusion}; }

}  // namespace ridgeline
