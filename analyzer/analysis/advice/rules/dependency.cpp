// A stream waits for another's latest work, where that of the step before may do.

#include "analyzer/analysis/advice/findings.h"

namespace ridgeline {
namespace {

// An upload needs no kernel's result. Other work is suspect only if it also waits for an earlier event of that stream.
bool may_be_needless(const StepEvidence& step, const Replay::Segment& waiting, const Replay::Link& link) {
  const auto lane_of = [&](const Replay::Link& each) { return step.replay.segments[each.segment].work->lane; };
  if (waiting.engine == Replay::Engine::upload && step.replay.segments[link.segment].engine != Replay::Engine::upload)
    return link.steps_back < 2;
  return std::ranges::any_of(waiting.awaits, [&](const Replay::Link& other) {
    return lane_of(other) == lane_of(link) && other.steps_back > link.steps_back;
  });
}

Finding find_dependency(const StepEvidence& step) {
  std::map<const WorkRow*, std::vector<Replay::Link>> relaxed;
  const Replay::Segment* longest = nullptr;
  const WorkRow* awaited = nullptr;
  Finding finding;
  for (const Replay::Segment& segment : step.replay.segments) {
    for (size_t i = 0; i < segment.awaits.size(); ++i) {
      if (!may_be_needless(step, segment, segment.awaits[i])) continue;
      ++relaxed.try_emplace(segment.work, segment.awaits).first->second[i].steps_back;
      step.cite(*segment.work, finding);
      if (longest != nullptr && longest->device_ns >= segment.device_ns) continue;
      longest = &segment;
      awaited = step.replay.segments[segment.awaits[i].segment].work;
    }
  }
  if (longest == nullptr) return {};
  finding.saving_ns = step.saving([&](Replay::Segment& segment) {
    if (const auto found = relaxed.find(segment.work); found != relaxed.end()) segment.awaits = found->second;
  });
  const auto stream_of = [&](const WorkRow& work) { return fact::id(step.trace.header().track_of(work.lane).number); };
  finding.facts = {{"stream", stream_of(*longest->work)},
                   {"awaited_stream", stream_of(*awaited)},
                   {"gpu_ns", fact::ns(longest->device_ns)}};
  if (longest->engine != Replay::Engine::upload) finding.why = "why_twice";
  return finding;
}

}  // namespace

Rule dependency_rule() { return {.in_step = find_dependency, .needs_repetition = true}; }

}  // namespace ridgeline
