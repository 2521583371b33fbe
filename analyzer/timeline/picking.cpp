#include "analyzer/timeline/picking.h"

#include "analyzer/timeline/gaps.h"

namespace ridgeline {
namespace {

template <class Kind>
std::optional<Picked> as_picked(const std::optional<Kind>& found) {
  return found ? std::optional<Picked>(*found) : std::nullopt;
}

// Where several run at once, the one that gives the row its colour.
std::optional<EventRef> work_near(Timeline& timeline, const TrackNode& device, const Spot& spot) {
  std::vector<EventRef> found;
  for (const Id lane : device.lanes) {
    if (const std::optional<EventRef> work = event_near(timeline, lane, spot.time_ns, spot.view.reach_ns()))
      found.push_back(*work);
  }
  const auto order = [&](const EventRef& work) {
    return std::pair(std::max({work.start - spot.time_ns, spot.time_ns - work.end, int64_t{0}}),
                     timeline.account_of(work.subject));
  };
  return found.empty() ? std::nullopt : std::optional(std::ranges::min(found, {}, order));
}

}  // namespace

std::optional<Picked> picked_at(Timeline& timeline, const Spot& spot) {
  const TrackNode& node = timeline.outline().tree.nodes.at(spot.node);
  if (known(spot.lane)) return as_picked(event_near(timeline, spot.lane, spot.time_ns, spot.view.reach_ns()));
  if (node.kind == TrackNode::Kind::steps)
    return as_picked(timeline.outline().steps.step_at(timeline.trace(), spot.time_ns));
  if (node.kind == TrackNode::Kind::model) {
    const std::optional<ModelPart> part = model_part_at(timeline, node, spot.level, spot.time_ns, spot.view);
    return part ? std::optional<Picked>(PickedPart{spot.node, *part}) : std::nullopt;
  }
  if (!known(node.device)) return std::nullopt;
  const std::optional<TimeRange> gap =
      spot.is_on_idle ? gap_near(timeline, node, spot.time_ns, spot.view.reach_ns()) : std::nullopt;
  if (!gap) return as_picked(work_near(timeline, node, spot));
  return PickedGap{spot.node, *gap, gap->contains(spot.time_ns) ? spot.time_ns : std::midpoint(gap->from, gap->to - 1)};
}

TimeRange time_of(const Picked& picked) {
  if (const auto* event = std::get_if<EventRef>(&picked)) return {event->start, event->end};
  if (const auto* step = std::get_if<Step>(&picked)) return step->run;
  const auto* gap = std::get_if<PickedGap>(&picked);
  return gap != nullptr ? gap->time : std::get<PickedPart>(picked).part.time;
}

}  // namespace ridgeline
