// The host waits for the GPU, which then waits for the host.

#include "analyzer/analysis/advice/findings.h"

namespace ridgeline {
namespace {

// Counts each call under the outermost operator around it, or else its own name, and its line.
Tally sites_of(const StepEvidence& step, const std::set<const SliceRow*>& calls) {
  Tally sites;
  std::map<Id, const SliceRow*> outermost;  // by track
  for (const SliceRow& slice : step.slices()) {
    const SliceRow*& open = outermost[step.trace.header().lanes.at(slice.lane).track];
    if (open != nullptr && open->end() <= slice.start) open = nullptr;
    if (open == nullptr && step.events.roles.of(slice).cause == IdleCause::operators) open = &slice;
    if (!calls.contains(&slice)) continue;

    ++sites[{std::string(step.events.roles.of(open != nullptr ? *open : slice).name), step.line_of(slice)}];
  }
  return sites;
}

Finding find_synchronization(const StepEvidence& step) {
  Finding finding;
  std::set<const SliceRow*> waits;
  int64_t waited_ns = 0;
  std::set<const SliceRow*> removed;
  const SliceRow* last_copy = nullptr;
  for (const Replay::Segment& segment : step.replay.segments) {
    if (segment.work != nullptr) last_copy = nullptr;
    if (segment.drain == nullptr || step.events.roles.of(*segment.drain).call == CallRole::allocation) continue;
    removed.insert(segment.drain);
    accumulate(waited_ns, segment.drain->duration);
    // A copy and the wait that follows it are one.
    if (std::exchange(last_copy, segment.drain) != nullptr) continue;
    waits.insert(segment.drain);
    step.cite(*segment.drain, finding);
  }
  const auto go_on = [&](Replay::Segment& segment) {
    if (removed.contains(segment.drain)) segment.drain = nullptr;
  };
  finding.saving_ns = step.saving(go_on, std::min(waited_ns, step.idle_by_host()));
  finding.facts = {{"waits", fact::count(waits.size())}, {"callers", sites_of(step, waits)}};
  return finding;
}

}  // namespace

Rule synchronization_rule() { return {find_synchronization}; }

}  // namespace ridgeline
