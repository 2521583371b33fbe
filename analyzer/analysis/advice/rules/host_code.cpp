// The GPU waits for the program's own functions.

#include "analyzer/analysis/advice/findings.h"
#include "analyzer/analysis/replay/host_time.h"

namespace ridgeline {
namespace {

// A shorter time between two operators is the glue between them, and too short for samples to name.
constexpr int64_t kShortestOwnWorkNs = 300'000;
constexpr double kNotableShareOfFirst = 0.15;

struct OwnFunction {
  int64_t ns = 0;
  int64_t holding_gil_ns = 0;
  TimeBySite ns_by_line;
  std::set<Id> labels;
  StepEvidence::HostTime time;
  double saving_ns = 0;
};
using OwnFunctions = std::map<std::string, OwnFunction, std::less<>>;

OwnFunctions own_functions_in(const StepEvidence& step) {
  OwnFunctions functions;
  // Null if it is not the user's own work.
  const auto function_of = [&](const HostPart& part) -> OwnFunction* {
    if (part.own_code().empty() || part.ns_of_activity < kShortestOwnWorkNs || part.sample->waits_for_others)
      return nullptr;
    OwnFunction& function = functions[part.sample->function];
    accumulate(function.ns_by_line[part.sample->site.only_line()], part.ns);
    function.labels.insert(part.sample->label);
    return &function;
  };
  for (size_t i = 0; i < step.replay.segments.size(); ++i) {
    if (step.replay.segments[i].other_ns < kShortestOwnWorkNs) continue;
    for_each_part(step.replay.segments[i], step.replay, step.events, [&](const HostPart& part) {
      OwnFunction* function = function_of(part);
      if (function == nullptr) return;
      accumulate(function->ns, part.ns);
      accumulate(function->holding_gil_ns, part.waits_for_gil() ? part.ns : 0);
      function->time.by_segment[i] += static_cast<double>(part.ns);
    });
  }
  for (size_t i = 0; i < step.replay.feeders.size(); ++i) {
    const Replay::Feeder& feeder = step.replay.feeders[i];
    if (feeder.is_loader) continue;
    for_each_part(feeder, step.step, step.events, [&](const HostPart& part) {
      OwnFunction* function = function_of(part);
      if (function == nullptr) return;
      accumulate(function->ns, feeder.sets_pace ? part.ns : 0);
      function->time.by_feeder[i] += static_cast<double>(part.ns);
    });
  }
  return functions;
}

Finding find_host_code(const StepEvidence& step) {
  constexpr size_t kMostTried = 3;
  OwnFunctions functions = own_functions_in(step);
  std::vector<OwnFunctions::value_type*> longest;
  for (auto& entry : functions) longest.push_back(&entry);
  std::ranges::sort(longest, std::greater{},
                    [](const auto* entry) { return std::tie(entry->second.ns, entry->first); });
  longest.resize(std::min(longest.size(), kMostTried));
  double most_ns = 0;
  for (auto* entry : longest) most_ns = std::max(most_ns, entry->second.saving_ns = step.saving(entry->second.time));
  Finding finding;
  Ranking named;
  int64_t host_ns = 0;
  StepEvidence::HostTime time;
  // What holds the GIL needs another fix than the rest.
  const auto holds_gil = [](const OwnFunction& function) { return 2 * function.holding_gil_ns > function.ns; };
  for (const auto* entry : longest) {
    const OwnFunction& function = entry->second;
    if (function.saving_ns <= kNotableShareOfFirst * most_ns ||
        (!named.empty() && holds_gil(function) != (finding.why == "why_gil")))
      continue;
    if (holds_gil(function)) std::tie(finding.why, finding.fix) = std::pair("why_gil", "leave_the_gil");
    named.emplace_back(entry->first, costliest_of(function.ns_by_line));
    accumulate(host_ns, function.ns);
    finding.blame(costliest_of(function.ns_by_line), function.ns);
    finding.members.labels.insert(function.labels.begin(), function.labels.end());
    for (const auto& [position, ns] : function.time.by_segment) time.by_segment[position] += ns;
    for (const auto& [position, ns] : function.time.by_feeder) time.by_feeder[position] += ns;
    if (!function.time.by_feeder.empty() && named.size() == 1) finding.fix = "speed_up_feeder";
  }
  finding.saving_ns = named.empty() ? 0 : step.saving(time);
  finding.facts = {{"functions", named}, {"host_ns", fact::ns_in_step(host_ns)}};
  return finding;
}

}  // namespace

Rule host_code_rule() { return {.in_step = find_host_code, .needs_repetition = true}; }

}  // namespace ridgeline
