#include "analyzer/analysis/roofline/roofline.h"

#include "analyzer/query/whole_calls.h"

namespace ridgeline {

std::optional<double> RooflineRow::efficiency() const {
  return verdict.least_ns && performance.gpu_ns > 0
             ? std::optional(*verdict.least_ns / static_cast<double>(performance.gpu_ns))
             : std::nullopt;
}

std::optional<double> RooflineRow::excess_ns() const {
  return verdict.least_ns ? std::optional(static_cast<double>(performance.gpu_ns) - *verdict.least_ns) : std::nullopt;
}

std::optional<double> RooflineRow::per_second(std::optional<double> amount) const {
  return amount && performance.gpu_ns > 0 ? std::optional(1e9 * *amount / static_cast<double>(performance.gpu_ns))
                                          : std::nullopt;
}

std::optional<double> RooflineRow::bandwidth() const {
  return verdict.overstates_bytes ? std::nullopt : per_second(performance.work.bytes);
}

std::optional<double> RooflineRow::intensity() const {
  const Work& work = performance.work;
  return work.flops && work.bytes > 0 ? std::optional(*work.flops / *work.bytes) : std::nullopt;
}

std::optional<Roof> RooflineRow::bounding_roof() const {
  if (!verdict.least_ns || !(verdict.compute_takes_longer ? verdict.peak_flops_per_s : verdict.peak_bytes_per_s))
    return std::nullopt;
  if (verdict.compute_takes_longer) return roofs->peak(performance.work.type);
  return verdict.is_held_to_cache ? roofs->cache(*performance.work.bytes / static_cast<double>(performance.calls))
                                  : roofs->memory;
}

int64_t RooflineRow::local_bytes() const {
  int64_t most = kUnknown;
  for (const Kernel& kernel : kernels) most = std::max(most, kernel.config.shape.local_bytes);
  return most;
}

bool RooflineRow::may_spill() const {
  return std::ranges::any_of(kernels, [](const Kernel& kernel) {
    if (kernel.inspected == nullptr || !kernel.inspected->work) return kernel.config.shape.local_bytes > 0;
    return kernel.diagnosis() != nullptr && kernel.diagnosis()->cause == Cause::spills;
  });
}

const RooflineRow::Kernel* RooflineRow::kernel_at_fault() const {
  constexpr double kRealPart = 0.1;
  const auto saved_ns = [](const Kernel& kernel) {
    return kernel.diagnosis() != nullptr ? (1 - kernel.diagnosis()->share_left) * static_cast<double>(kernel.gpu_ns)
                                         : 0;
  };
  const auto worst = std::ranges::max_element(kernels, {}, saved_ns);
  return worst != kernels.end() && saved_ns(*worst) > kRealPart * static_cast<double>(kernel_ns) ? &*worst : nullptr;
}

void RooflineTotals::add(const RooflineRow& row) {
  accumulate(waiting_ns, row.waiting_ns);
  if (row.kind == RooflineRow::Kind::autotuning) return accumulate(autotuning_ns, row.kernel_ns);
  accumulate(kernel_ns, row.kernel_ns);
  accumulate(by_bound.at(static_cast<size_t>(row.verdict.bound)), row.kernel_ns);
  if (row.performance.work.flops > 0) types_used.insert({row.device, row.performance.work.type});
  if (row.kind == RooflineRow::Kind::collective) return;
  accumulate(computing_ns, row.kernel_ns);
  const Work& work = row.performance.work;
  if (row.verdict.bound == Bound::unknown && row.basis == Basis::footprint) {
    accumulate(unbounded_footprint_ns, row.kernel_ns);
  } else if (row.verdict.bound == Bound::unknown && work.flops.has_value() != work.bytes.has_value()) {
    accumulate(half_known_ns, row.kernel_ns);
  } else if (row.verdict.bound == Bound::unknown && work.flops) {
    accumulate(roofless_ns, row.kernel_ns);
  }
  if (row.basis == Basis::unknown || row.verdict.bound == Bound::unknown) return;
  accumulate(by_basis.at(static_cast<size_t>(row.basis)), row.kernel_ns);
  accumulate(covered_ns, row.kernel_ns);
}

const RooflineRow* Roofline::row_of(const Subject& subject) const {
  const PathKey key{subject.config, subject.device, subject.path};
  const auto found = std::ranges::lower_bound(work, path_order(key), {},
                                              [](const GatheredWork& each) { return path_order(each.key); });
  return found != work.end() && found->key == key ? &rows.at(found->row) : nullptr;
}

std::shared_ptr<const Members> Roofline::members_of(const RooflineRow& row) const {
  auto members = std::make_shared<Members>();
  for (size_t i = row.last_work; i != SIZE_MAX; i = work[i].previous) members->add_work(work[i].key);
  return members;
}

}  // namespace ridgeline
