#include "analyzer/analysis/advice/findings.h"

#include "analyzer/analysis/steps/examination.h"
#include "analyzer/analysis/waiting/host_parts.h"
#include "analyzer/base/stable_sort.h"

namespace ridgeline {
namespace {

// A share of a step without its recording.
constexpr double kLeastShareSaved = 0.05;
constexpr int64_t kMostEventsExamined = 40'000;

// One rule's findings, each with the number of steps that its own stands for.
using WeightedFindings = std::vector<std::pair<Finding, double>>;

// Gives the mean saving, with the facts of the step that is most usual among those that show it.
Finding typical_of(WeightedFindings by_step, double steps) {
  const auto saved_ns = [](const auto& each) { return each.first.saving_ns * each.second; };
  double total_ns = 0;
  for (const auto& each : by_step) total_ns += saved_ns(each);
  sort_stably(by_step, {}, [](const auto& each) { return each.first.saving_ns; });
  auto typical = by_step.begin();
  for (double passed_ns = saved_ns(*typical); 2 * passed_ns < total_ns && typical + 1 != by_step.end();)
    passed_ns += saved_ns(*++typical);
  for (auto& [name, fact] : typical->first.facts) {
    auto* amount = std::get_if<Amount>(&fact);
    if (amount == nullptr || amount->unit != Amount::Unit::ns_in_step) continue;
    double sum_ns = 0;
    for (const auto& [finding, weight] : by_step) sum_ns += weight * std::get<Amount>(finding.facts.at(name)).value;
    amount->value = sum_ns / steps;
  }
  typical->first.saving_ns = total_ns / steps;
  return std::move(typical->first);
}

// Keeps memory bounded however many steps are examined: of each two that save much the same, one stands for both.
void thin_out(WeightedFindings& by_step) {
  constexpr size_t kMostKept = 512;
  if (by_step.size() < kMostKept) return;
  sort_stably(by_step, {}, [](const auto& each) { return each.first.saving_ns; });
  WeightedFindings kept;
  for (size_t i = 0; i < by_step.size(); i += 2) {
    auto& [finding, weight] = kept.emplace_back(std::move(by_step[i + 1]));
    weight += by_step[i].second * by_step[i].first.saving_ns / finding.saving_ns;
  }
  by_step = std::move(kept);
}

void add_step_times(const StepEvidence& evidence, double weight, Advice& advice) {
  const Step& step = evidence.step;
  advice.measured_ns += weight * measured_ns_of(step, evidence.replayed_ns, evidence.replay.repeats);
  advice.replayed_ns += weight * evidence.replayed_ns;
  for (const GpuCall& call : evidence.calls) {
    if (call.row != nullptr && call.row->verdict.bound == Bound::unknown)
      advice.unjudged_kernel_ns += weight * static_cast<double>(call.gpu_ns);
  }
  for (const auto& [thread, time] : evidence.events.accounts.waits_for_host(step.device, step.time)) {
    for_each_host_part(evidence.events, thread, time, [&](const HostPart& part) {
      if (part.activity->outermost == nullptr && part.own_code().empty())
        advice.unjudged_idle_ns += weight * static_cast<double>(part.ns);
    });
  }
}

}  // namespace

Advice advice_of(std::span<const Rule> rules, const ProcessSteps& run, const Roofline& roofline) {
  const Trace& trace = run.trace();
  const StepGroup& steady = *run.main();
  KernelNames names(trace);
  Operators operators(trace);
  std::vector<WeightedFindings> by_rule(rules.size());
  double steps = 0;
  Advice advice;
  advice.is_sampled =
      examine(run, steady, kMostEventsExamined, [&](const WeightedStep& each, const AnalysedExcerpt& events) {
        const Step& step = each.step;
        steps += each.weight;
        if (step.launches == 0) return;
        const StepEvidence evidence(trace, roofline, names, operators, step, events, run.repeats());
        add_step_times(evidence, each.weight, advice);
        for (size_t i = 0; i < rules.size(); ++i) {
          Finding finding = rules[i].in_step != nullptr ? rules[i].in_step(evidence) : Finding{};
          if (finding.saving_ns <= 0) continue;
          finding.members.time = {std::min(step.time.from, step.host.from), step.time.to};
          if (finding.framework == nullptr) finding.framework = evidence.framework;
          by_rule[i].emplace_back(std::move(finding), each.weight);
          thin_out(by_rule[i]);
        }
      });
  for (double* ns : {&advice.measured_ns, &advice.replayed_ns, &advice.unjudged_idle_ns, &advice.unjudged_kernel_ns})
    *ns /= std::max(steps, 1.0);
  for (size_t i = 0; i < rules.size() && steps > 0; ++i) {
    if (rules[i].in_run != nullptr) by_rule[i] = {{rules[i].in_run(run), steps}};
    if (by_rule[i].empty() || (rules[i].needs_repetition && !run.repeats())) continue;
    Finding finding = typical_of(std::move(by_rule[i]), steps);
    finding.rule = i;
    finding.is_promised = rules[i].in_run != nullptr || is_close_to_measured(advice.replayed_ns, advice.measured_ns);
    if (finding.saving_ns > kLeastShareSaved * static_cast<double>(steady.unrecorded_mean_ns()))
      advice.findings.push_back(std::move(finding));
  }
  sort_stably(advice.findings, std::greater{}, &Finding::saving_ns);
  return advice;
}

}  // namespace ridgeline
