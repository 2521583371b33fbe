#include "analyzer/timeline/explanations.h"

#include "analyzer/base/text.h"

namespace ridgeline {
namespace {

constexpr int64_t kMostEventsExplained = 400'000;
constexpr int64_t kMostEventsReplayedInView = 120'000;
// Of a wait that gets an arrow.
constexpr double kNarrowestWait = 8;

}  // namespace

Explanations explanations_of(Timeline& timeline, const std::vector<int64_t>& devices, const Viewport& view,
                             CriticalPath path) {
  Explanations all{view};
  int64_t steps = 0;
  int64_t untrusted_steps = 0;
  bool is_too_long = false;
  for (const int64_t node : devices) {
    const TrackNode& device = timeline.outline().tree.nodes.at(node);
    all.gaps[node] = gap_picture(timeline, device, view, kMostEventsExplained / std::ssize(devices));
    // A folded rank shows no streams.
    if (device.kind != TrackNode::Kind::device && path == CriticalPath::unwanted) continue;
    Dependencies found = dependencies_in(timeline, device, view.time, path, kMostEventsReplayedInView);
    int64_t last_ns = view.time.from - kLargestTimeNs;
    std::ranges::sort(found.waits, {}, [](const StreamWait& wait) { return wait.waiting.start; });
    for (const StreamWait& wait : found.waits) {
      const auto room_ns = static_cast<double>(std::min(wait.ns, wait.waiting.start - last_ns));
      if (room_ns < kNarrowestWait * view.ns_per_pixel() || device.kind != TrackNode::Kind::device) continue;
      all.waits.push_back(wait.arrow());
      last_ns = wait.waiting.start;
    }
    all.critical_path.merge(found.critical_path);
    steps += found.steps;
    untrusted_steps += found.untrusted_steps;
    is_too_long = is_too_long || found.is_too_long;
  }
  if (path == CriticalPath::unwanted) return all;
  all.about_path = is_too_long           ? "There are too many events in view for a critical path. Zoom in."
                   : steps == 0          ? "No step with a critical path is in view."
                   : untrusted_steps > 0 ? fmt::format("No critical path for {} of {}: a replay does not match them.",
                                                       untrusted_steps, counted(steps, "step"))
                                         : "";
  return all;
}

}  // namespace ridgeline
