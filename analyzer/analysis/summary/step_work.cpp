#include "analyzer/analysis/summary/step_work.h"

#include <cmath>

#include "analyzer/analysis/steps/calls.h"
#include "analyzer/analysis/steps/examination.h"
#include "analyzer/base/stable_sort.h"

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
  add(own.ns_by_label[call.work[0]->op_label], call.gpu_ns);
  add(own.ns_by_bound.at(bound), call.gpu_ns);
  if (verdict.least_ns ? verdict.compute_takes_longer : all.work.is_product) add(own.arithmetic_ns, call.gpu_ns);
  if (!call.is_counted) return;
  own.calls += weight;
  add_calls(own.flops, all.work.flops, all.calls, weight);
  add_calls(own.bytes, call.row->kind != RooflineRow::Kind::collective ? all.work.bytes : std::nullopt, all.calls,
            weight);
  add_calls(own.least_ns, verdict.least_ns, all.calls, weight);
}

}  // namespace

Site StepWork::Operator::costliest_line(const Trace& trace) const {
  std::map<Site, int64_t> ns_by_line;
  for (const auto& [label, ns] : ns_by_label) accumulate(ns_by_line[trace.site_of_label(label).only_line()], ns);
  const auto most = std::ranges::max_element(ns_by_line, {}, [](const auto& entry) { return entry.second; });
  return most != ns_by_line.end() ? most->first : Site{};
}

StepWork work_of_steps(const ProcessSteps& run, const Roofline& roofline) {
  StepWork work;
  std::map<std::string, StepWork::Operator> by_name;
  examine(run, *run.main(), kMostEventsAddedUp, [&](const WeightedStep& each, const AnalysedExcerpt& events) {
    work.steps += each.weight;
    for (const GpuCall& call :
         calls_of(run.trace(), roofline, events.excerpt.work_launched_in(each.step.host), each.step.device))
      add_call(call, each.weight, events.roles, work, by_name);
  });
  for (auto& [name, each] : by_name) work.operators.push_back(std::move(each));
  sort_stably(work.operators, std::greater{}, &StepWork::Operator::gpu_ns);
  return work;
}

}  // namespace ridgeline
