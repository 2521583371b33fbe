#include "analyzer/advice/advice.h"

#include <fmt/format.h>

#include "analyzer/advice/rules.h"
#include "analyzer/base/text.h"
#include "analyzer/ranks/waits.h"

namespace ridgeline {
namespace {

// Of a step without its recording.
constexpr double kLeastShareSaved = 0.05;
constexpr int64_t kMostLaunchesExamined = 12'000;
constexpr size_t kMostStepsExamined = 100;

constexpr auto kRules = std::to_array<std::pair<const char*, Finding (*)(const rules::Case&)>>({
    {"data_loading", rules::data_loading},
    {"launch_overhead", rules::launch_overhead},
    {"fusion", rules::fusion},
    {"synchronization", rules::synchronization},
    {"pageable_copy", rules::pageable_copy},
    {"repeated_copy", rules::repeated_copy},
    {"allocation", rules::allocation},
    {"attention", rules::attention},
    {"tensor_cores", rules::tensor_cores},
    {"underfilled", rules::underfilled},
    {"exposed_communication", rules::exposed_communication},
});

// With the mean saving, and the evidence of the step that is most usual among those that show it.
Finding typical_of(std::vector<Finding> by_step) {
  double total_ns = 0;
  for (const Finding& finding : by_step) total_ns += finding.saving_ns;
  const auto steps = static_cast<double>(by_step.size());
  std::ranges::sort(by_step, {}, &Finding::saving_ns);
  auto typical = by_step.begin();
  for (double passed_ns = typical->saving_ns; 2 * passed_ns < total_ns && typical + 1 != by_step.end();)
    passed_ns += (++typical)->saving_ns;
  typical->saving_ns = total_ns / steps;
  return std::move(*typical);
}

// Over the steps that share the first one's events.
Finding straggler(const Selection& selection, const std::vector<const Step*>& steady) {
  const auto last = std::ranges::find_if(steady, [&](const Step* step) { return step->scene != steady[0]->scene; }) - 1;
  const TimeRange time{steady[0]->time.from, (*last)->time.to};
  const Waits waits = waits_of(rank_results(selection.trace(), time, false));
  if (!waits.straggler) return {};
  // Fewer line up than a rank has, if the hosts' clocks differ.
  int64_t collectives = 0;
  for (const auto& [kind, series] : waits.ranks[0].result.collectives) collectives += std::ssize(series);
  const double share_lined_up =
      std::min(1.0, static_cast<double>(waits.collectives) / static_cast<double>(std::max<int64_t>(collectives, 1)));
  const int64_t steps = known((*last)->number) ? (*last)->number - steady[0]->number + 1 : last - steady.begin() + 1;
  const Waits::Straggler& late = *waits.straggler;
  return {static_cast<double>(late.lead_ns) / share_lined_up / static_cast<double>(steps),
          fmt::format("Rank {} is the last to reach the collectives, and the others wait for it", late.rank),
          "Compare its steps with another rank's: look for slower data, larger batches or a throttled GPU.",
          {.time = steady[0]->time},
          "straggler"};
}

}  // namespace

void Finding::blame(const Site& site, int64_t ns) {
  if (!site.file.empty()) accumulate(ns_by_line[site.only_line()], ns);
}

Site Finding::source() const {
  const auto most = std::ranges::max_element(ns_by_line, {}, [](const auto& entry) { return entry.second; });
  return most != ns_by_line.end() ? most->first : Site{};
}

std::string Finding::in_words() const {
  const std::string place = source().place();
  if (place.empty() || evidence.find(place) != std::string::npos) return evidence + ".";
  const int64_t others = std::ssize(ns_by_line) - 1;
  return fmt::format("{} ({}{}).", evidence, place, others > 0 ? " and " + counted(others, "other line") : "");
}

std::vector<Finding> findings_of(const Selection& selection, const Run& run, const Roofline& roofline) {
  const std::vector<const Step*> steady = with_events(run.steady_steps(), run.steps.size());
  if (steady.empty()) return {};
  const Trace& trace = selection.trace();
  const size_t affordable = kMostLaunchesExamined / std::max<int64_t>(steady[0]->launches, 1);
  const std::vector<const Step*> examined = with_events(steady, std::clamp<size_t>(affordable, 4, kMostStepsExamined));
  KernelNames names(trace);
  std::array<std::vector<Finding>, kRules.size()> by_rule;
  double step_ns = 0;
  for (const Step* step : examined) {
    step_ns += static_cast<double>(step->ledger.span_ns() - step->recording_ns) / static_cast<double>(examined.size());
    if (step->launches == 0) continue;
    const rules::Case one(trace, roofline, names, *step, run.source);
    for (size_t i = 0; i < kRules.size(); ++i) {
      Finding& finding = by_rule.at(i).emplace_back(kRules.at(i).second(one));
      finding.rule = kRules.at(i).first;
      finding.members.time = {std::min(step->time.from, step->host.since_ns), step->time.to};
    }
  }
  std::vector<Finding> findings;
  for (std::vector<Finding>& by_step : by_rule) {
    if (!by_step.empty()) findings.push_back(typical_of(std::move(by_step)));
  }
  if (has_several_ranks(trace)) findings.push_back(straggler(selection, steady));
  std::erase_if(findings, [&](const Finding& finding) {
    // Every program allocates once.
    return finding.saving_ns <= kLeastShareSaved * step_ns ||
           (finding.rule == "allocation" && run.source == StepSource::none);
  });
  std::ranges::stable_sort(findings, std::greater{}, &Finding::saving_ns);
  return findings;
}

}  // namespace ridgeline
