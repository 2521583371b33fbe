#include "analyzer/analysis/advice/rules/kernel_savings.h"

#include <cmath>

namespace ridgeline {
namespace {

Facts to_three_digits(Facts facts) {
  for (auto& [name, fact] : facts) {
    auto* amount = std::get_if<Amount>(&fact);
    if (amount == nullptr || amount->unit == Amount::Unit::count || !std::isnormal(amount->value)) continue;
    const double unit = std::pow(10, std::floor(std::log10(std::abs(amount->value))) - 2);
    amount->value = std::round(amount->value / unit) * unit;
  }
  return facts;
}

}  // namespace

void KernelSavings::add(std::span<const GpuCall> calls, double share, const Finding& like) {
  if (share >= 1) return;
  Group& group = groups_[{like.why, to_three_digits(like.facts)}];
  group.like = like;
  ++group.count;
  for (const GpuCall& call : calls) {
    group.saved_ns += (1 - share) * static_cast<double>(call.gpu_ns);
    for (const WorkRow* work : call.work) {
      shares_[work] = share;
      group.work.push_back(work);
    }
  }
}

void KernelSavings::add_fused(std::span<const GpuCall> calls, double share, const Finding& like) {
  add(calls, share, like);
  for (const GpuCall& call : calls.subspan(1)) not_launched_.insert(call.work.begin(), call.work.end());
}

void KernelSavings::add_side_effect(const GpuCall& call, double share) {
  for (const WorkRow* work : call.work) shares_[work] = std::min(share, 1.0);
}

Finding KernelSavings::finding() const {
  if (groups_.empty()) return {};
  const Group& best =
      std::ranges::max_element(groups_, {}, [](const auto& entry) { return entry.second.saved_ns; })->second;
  Finding finding = best.like;
  finding.saving_ns = step_.saving(shares_, not_launched_);
  finding.occurrences = best.count;
  finding.other_cases = std::ssize(groups_) - 1;
  for (const auto& [key, group] : groups_) {
    for (const WorkRow* work : group.work) step_.point_at(*work, finding);
  }
  // A case may bring a line inside its kernel, which says more than that of the launch.
  if (finding.ns_by_line.empty()) {
    for (const WorkRow* work : best.work) finding.blame(step_.trace.site_of_work(*work), work->duration);
  }
  return finding;
}

Finding KernelSavings::finding_of_best() && {
  if (groups_.empty()) return {};
  auto best =
      groups_.extract(std::ranges::max_element(groups_, {}, [](const auto& entry) { return entry.second.saved_ns; }));
  const std::set<const WorkRow*> own(best.mapped().work.begin(), best.mapped().work.end());
  std::erase_if(shares_, [&](const auto& entry) { return !own.contains(entry.first); });
  groups_.clear();
  groups_.insert(std::move(best));
  return finding();
}

bool is_modelled(const GpuCall& call) {
  return call.row != nullptr && call.row->kind == RooflineRow::Kind::op && call.row->basis == Basis::modelled;
}

double per_call(const RooflineRow& row, std::optional<double> amount) {
  return amount.value_or(0) / static_cast<double>(std::max<int64_t>(row.performance.calls, 1));
}

int64_t gpu_ns_of(std::span<const GpuCall> calls) {
  int64_t ns = 1;
  for (const GpuCall& call : calls) accumulate(ns, call.gpu_ns);
  return ns;
}

Chain chain_of(std::span<const GpuCall> calls) {
  constexpr size_t kMostNamed = 5;
  Chain chain{.goes_on = calls.size() > kMostNamed};
  for (const GpuCall& call : calls.first(std::min(calls.size(), kMostNamed)))
    chain.names.push_back(call.row->short_name);
  return chain;
}

std::optional<double> tuned_ns(const RooflineRow& row, double flops, double bytes, NumberType type, double reach) {
  constexpr double kReachOfMemory = 0.8;
  const Roofs& roofs = *row.roofs;
  if (!roofs.peak(type) || !roofs.memory) return std::nullopt;
  return 1e9 * std::max(flops / (reach * roofs.peak(type)->per_s), bytes / (kReachOfMemory * roofs.memory->per_s));
}

}  // namespace ridgeline
