// The host waits for the GPU, which then waits for the host.

#include "analyzer/analysis/advice/findings.h"

namespace ridgeline {
namespace {

// Much data that comes back and is followed by the host's own work is what that work needs.
bool is_needed(const StepEvidence& step, std::span<const Replay::Segment> segments, size_t position) {
  constexpr int64_t kLargestScalarBytes = 1024;
  constexpr int64_t kLaunchesOfOwnWork = 20;
  const Replay::Segment& waiting = segments[position];
  const auto brings_data = [&](const Replay::Link& link) {
    const Replay::Segment& awaited = segments[link.segment];
    return awaited.engine == Replay::Engine::download && awaited.work->bytes > kLargestScalarBytes;
  };
  if (std::ranges::none_of(waiting.awaited, brings_data)) return false;
  double own_ns = 0;
  for (size_t i = 1; i <= segments.size(); ++i) {
    const Replay::Segment& next = segments[(position + i) % segments.size()];
    if (next.thread != waiting.thread) continue;
    own_ns += next.other_ns;
    if (next.work != nullptr) break;
  }
  return own_ns > static_cast<double>(kLaunchesOfOwnWork * step.events.cost.launch_ns());
}

Finding find_synchronization(const StepEvidence& step) {
  Finding finding;
  std::set<const SliceRow*> waits;
  int64_t waited_ns = 0;
  std::set<const SliceRow*> removed;
  const SliceRow* last_copy = nullptr;
  const std::vector<Replay::Segment>& segments = step.replay.segments;
  for (size_t i = 0; i < segments.size(); ++i) {
    const Replay::Segment& segment = segments[i];
    if (segment.work != nullptr) last_copy = nullptr;
    if (!segment.empties_queue || step.events.roles.of(*segment.wait).call == CallRole::allocation ||
        is_needed(step, segments, i))
      continue;
    removed.insert(segment.wait);
    accumulate(waited_ns, segment.wait->duration);
    // A copy and the wait that follows it are one.
    if (std::exchange(last_copy, segment.wait) != nullptr) continue;
    waits.insert(segment.wait);
    step.cite(*segment.wait, finding);
  }
  if (removed.empty()) return {};
  const auto go_on = [&](Replay::Segment& segment) {
    if (removed.contains(segment.wait)) segment.wait = nullptr;
  };
  finding.saving_ns = step.saving(go_on, std::min(waited_ns, step.idle_by_host()));
  finding.facts = {{"waits", fact::count(waits.size())}, {"callers", step.callers_of(waits)}};
  return finding;
}

}  // namespace

Rule synchronization_rule() { return {find_synchronization}; }

}  // namespace ridgeline
