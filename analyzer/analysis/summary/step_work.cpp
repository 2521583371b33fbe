#include "analyzer/analysis/summary/step_work.h"

#include <cmath>
#include <numeric>

#include "analyzer/analysis/steps/calls.h"
#include "analyzer/analysis/steps/examination.h"
#include "analyzer/base/stable_sort.h"
#include "analyzer/model/frameworks/registry.h"

namespace ridgeline {
namespace {

constexpr int64_t kMostEventsAddedUp = 60'000;

void add_calls(std::optional<double>& total, std::optional<double> of_all_calls, int64_t all_calls, double calls) {
  total = total && of_all_calls && all_calls > 0
              ? std::optional(*total + *of_all_calls * calls / static_cast<double>(all_calls))
              : std::nullopt;
}

// `weight` is how many steps the call's own stands for.
void add_call(const GpuCall& call, double weight, Roles& roles, StepWork& totals,
              std::map<std::string, StepWork::Operator>& by_name) {
  const auto add = [&](int64_t& sum, int64_t amount) {
    accumulate(sum, std::llround(weight * static_cast<double>(amount)));
  };
  const auto bound = static_cast<size_t>(call.row != nullptr ? call.row->verdict.bound : Bound::unknown);
  for (const WorkRow* work : call.work) {
    const WorkRole& role = roles.of(*work);
    if (role.account == Account::compute) add(totals.compute_by_bound.at(bound), work->running_ns());
    if (role.account != Account::copy || !known(work->bytes)) continue;
    StepWork::Copies& copies = totals.copies[{role.config.direction, role.config.memory}];
    add(copies.bytes, work->bytes);
    add(copies.ns, work->duration);
  }
  if (call.row == nullptr) return;
  const Performance& all = call.row->performance;
  const Verdict& verdict = call.row->verdict;
  StepWork::Operator& own =
      by_name.try_emplace(call.row->short_name, StepWork::Operator{call.row->short_name}).first->second;

  if (own.longest == nullptr || all.gpu_ns > own.longest->performance.gpu_ns) own.longest = call.row;
  add(own.gpu_ns, call.gpu_ns);
  add(own.ns_by_path[value_or(call.work[0]->path, 0)], call.gpu_ns);
  add(own.ns_by_bound.at(bound), call.gpu_ns);
  if (verdict.least_ns ? verdict.compute_takes_longer : all.work.is_product) add(own.arithmetic_ns, call.gpu_ns);
  if (!call.is_counted) return;
  own.calls += weight;
  add_calls(own.flops, all.work.flops, all.calls, weight);
  add_calls(own.bytes,
            call.row->kind != RooflineRow::Kind::collective && (call.row->basis != Basis::footprint || verdict.least_ns)
                ? all.work.bytes
                : std::nullopt,
            all.calls, weight);
  add_calls(own.least_ns, verdict.least_ns, all.calls, weight);
}

// PyTorch runs a checkpointed forward pass again with gradients on, inside the backward pass. So does a backward pass
// that is itself differentiated, but its nodes call their products directly.
bool is_recomputed(const Trace& trace, const Excerpt& excerpt, const WorkRow& work) {
  if (!known(work.op_label) || work.pass != Pass::backward) return false;
  if (means(trace.site_of_label(work.op_label).module, Meaning::recomputation)) return true;
  const std::vector<OperatorLevel> path = trace.operator_path(work.path);
  if (!known(work.op) || path.size() < 2 || !means(trace.text(trace.label(path[1].label).name), Meaning::builtin))
    return false;
  const std::span<const SliceRow> earlier = excerpt.slices_starting_in({kUnknown, launch_time(work) + 1});
  const auto own =
      std::find_if(earlier.rbegin(), earlier.rend(), [&](const SliceRow& slice) { return slice.id <= work.op; });
  return own != earlier.rend() && own->id == work.op && known(own->numbers[kSequenceNumber]);
}

void add_product(const GpuCall& call, double weight, const Trace& trace, const Excerpt& excerpt,
                 StepWork::Products& products) {
  if (call.row == nullptr || call.row->kind == RooflineRow::Kind::collective) return;
  const Performance& all = call.row->performance;
  const int64_t ns = std::llround(weight * static_cast<double>(call.gpu_ns));
  if (!all.work.flops && call.row->verdict.bound == Bound::unknown) accumulate(products.unknown_ns, ns);
  if (!all.work.is_product || !all.work.flops || all.calls <= 0) return;
  accumulate(products.gpu_ns, ns);
  // A fill that it has another operator do may come first.
  const WorkRow& longest =
      **std::ranges::max_element(call.work, {}, [](const WorkRow* work) { return work->duration; });
  if (!call.is_counted || is_recomputed(trace, excerpt, longest)) return;
  const double flops = weight * *all.work.flops / static_cast<double>(all.calls);
  products.flops += flops;
  const std::optional<double> peak = call.row->verdict.peak_flops_per_s;
  products.ns_at_peak =
      products.ns_at_peak && peak ? std::optional(*products.ns_at_peak + 1e9 * flops / *peak) : std::nullopt;
}

void add_traffic(const GpuCall& call, double weight, StepWork::Traffic& traffic) {
  // What goes faster than the memory allows comes from a cache.
  if (call.row == nullptr || call.row->kind == RooflineRow::Kind::collective || call.row->verdict.beats_memory) return;
  const Performance& all = call.row->performance;
  const std::optional<double> peak = call.row->verdict.peak_bytes_per_s;
  const double ns = weight * static_cast<double>(call.gpu_ns);
  if (!all.work.bytes || !peak || all.gpu_ns <= 0 || call.row->basis == Basis::footprint) {
    accumulate(traffic.unknown_ns, std::llround(ns));
    return;
  }
  traffic.ns_at_peak += ns * std::min(1.0, 1e9 * *all.work.bytes / *peak / static_cast<double>(all.gpu_ns));
}

}  // namespace

TimeBySite StepWork::Operator::ns_by_site(const Trace& trace, OperatorGrouping grouping) const {
  TimeBySite times;
  for (const auto& [path, ns] : ns_by_path) accumulate(times[part_of_site(trace.site_of_path(path), grouping)], ns);
  return times;
}

StepWork work_of_steps(const ProcessSteps& run, const StepGroup& group, const Roofline& roofline) {
  StepWork work;
  std::map<std::string, StepWork::Operator> by_name;
  examine(run, group, kMostEventsAddedUp, [&](const WeightedStep& each, const AnalysedExcerpt& events) {
    work.steps += each.weight;
    for (const GpuCall& call :
         calls_of(run.trace(), roofline, events.excerpt.work_launched_in(each.step.host), each.step.device)) {
      add_call(call, each.weight, events.roles, work, by_name);
      add_product(call, each.weight, run.trace(), events.excerpt, work.products);
      add_traffic(call, each.weight, work.traffic);
    }
  });
  for (auto& [name, each] : by_name) work.operators.push_back(std::move(each));
  sort_stably(work.operators, std::greater{}, &StepWork::Operator::gpu_ns);
  return work;
}

std::optional<Utilisation> utilisation_of(const StepGroup& group, const StepWork& work) {
  constexpr double kNotableShare = 0.1;
  const StepWork::Products& products = work.products;
  if (products.flops <= 0 || group.unrecorded_usual_ns() <= 0) return std::nullopt;
  const double compute_ns = std::accumulate(work.compute_by_bound.begin(), work.compute_by_bound.end(), 0.0);
  Utilisation found{.flops_per_step = std::round(products.flops / work.steps),
                    .is_lower_bound = static_cast<double>(products.unknown_ns) > kNotableShare / 2 * compute_ns,
                    .is_telling = static_cast<double>(products.gpu_ns) > kNotableShare * compute_ns};
  const double all_ns = work.steps * static_cast<double>(group.unrecorded_usual_ns());
  if (products.ns_at_peak) found.share = *products.ns_at_peak / all_ns;
  if (work.traffic.ns_at_peak > 0) found.bandwidth_share = work.traffic.ns_at_peak / all_ns;
  found.is_bandwidth_lower_bound = static_cast<double>(work.traffic.unknown_ns) > kNotableShare / 2 * compute_ns;
  return found;
}

Utilisations utilisations_of(const ProcessSteps& run, const Roofline& roofline, const StepWork* main) {
  Utilisations all;
  if (std::ranges::none_of(roofline.rows, [](const RooflineRow& row) { return row.performance.work.is_product; }))
    return all;
  std::set<Phase> phases;
  for (const StepGroup& group : run.totals().groups) {
    if (!group.repeats() || group.launches == 0 || !phases.insert(group.last.activity).second) continue;
    const std::optional<Utilisation> found = &group == run.main() && main != nullptr
                                                 ? utilisation_of(group, *main)
                                                 : utilisation_of(group, work_of_steps(run, group, roofline));
    if (found) all[&group] = *found;
  }
  return all;
}

}  // namespace ridgeline
