// The GPU waits for the program's own functions.

#include "analyzer/analysis/advice/findings.h"
#include "analyzer/analysis/waiting/host_parts.h"

namespace ridgeline {
namespace {

// A shorter time between two operators is the glue between them, and too short for samples to name.
constexpr int64_t kShortestOwnWorkNs = 300'000;
constexpr double kNotableShareOfFirst = 0.15;

struct OwnFunction {
  int64_t ns = 0;
  TimeBySite ns_by_line;
  std::set<Id> labels;
  StepEvidence::TimeBySegment ns_by_segment;
  double saving_ns = 0;
};

Finding find_host_code(const StepEvidence& step) {
  constexpr size_t kMostTried = 4;
  std::map<std::string, OwnFunction, std::less<>> functions;
  for (int64_t position = -1; const Replay::Segment& segment : step.replay.segments) {
    ++position;
    if (segment.other_ns < kShortestOwnWorkNs) continue;
    for_each_host_part(step.events, segment.thread, segment.time, [&](const HostPart& part) {
      if (part.own_code().empty() || part.ns_of_activity < kShortestOwnWorkNs || part.sample->waits_for_others) return;
      OwnFunction& function = functions[part.sample->function];
      accumulate(function.ns, part.ns);
      accumulate(function.ns_by_line[part.sample->site.only_line()], part.ns);
      function.labels.insert(part.sample->label);
      function.ns_by_segment[position] += static_cast<double>(part.ns);
    });
  }
  std::vector<std::pair<const std::string, OwnFunction>*> longest;
  for (auto& entry : functions) longest.push_back(&entry);
  std::ranges::sort(longest, std::greater{},
                    [](const auto* entry) { return std::tie(entry->second.ns, entry->first); });
  longest.resize(std::min(longest.size(), kMostTried));
  double most_ns = 0;
  for (auto* entry : longest)
    most_ns = std::max(most_ns,
                       entry->second.saving_ns = step.saving(&Replay::Segment::other_ns, entry->second.ns_by_segment));
  Finding finding;
  Tally named;
  int64_t host_ns = 0;
  StepEvidence::TimeBySegment ns_by_segment;
  for (const auto* entry : longest) {
    const OwnFunction& function = entry->second;
    if (function.saving_ns <= kNotableShareOfFirst * most_ns) continue;
    named[{entry->first, costliest_of(function.ns_by_line)}] = 1;
    accumulate(host_ns, function.ns);
    finding.blame(costliest_of(function.ns_by_line), function.ns);
    finding.members.labels.insert(function.labels.begin(), function.labels.end());
    for (const auto& [position, ns] : function.ns_by_segment) ns_by_segment[position] += ns;
  }
  finding.saving_ns = named.empty() ? 0 : step.saving(&Replay::Segment::other_ns, ns_by_segment);
  finding.facts = {{"functions", named}, {"host_ns", fact::ns(host_ns)}};
  return finding;
}

}  // namespace

Rule host_code_rule() { return {.in_step = find_host_code, .needs_repetition = true}; }

}  // namespace ridgeline
