#include "analyzer/timeline/relations.h"

#include <ranges>
#include <set>

#include "analyzer/base/stable_sort.h"

namespace ridgeline {
namespace {

constexpr size_t kMostArrows = 64;
// Nothing points from a launch to its work, or along a flow, so what follows is read this far.
constexpr int kMostRowsAhead = 100'000;
// A GPU's clock can put work before its launch.
constexpr int64_t kClockSkewNs = 1'000'000;

std::vector<Id> lanes_beside(const Trace& trace, Id lane, bool flows) {
  const Id track = trace.header().lanes.at(lane).track;
  return trace.lanes_where(
      [&](const Lane& each, const Track&) { return each.track == track && (each.depth == Lane::kFlowDepth) == flows; });
}

// The lane of the innermost slice that holds a flow's point; for one outside every slice, the track's top lane.
Id lane_holding(Timeline& timeline, Id flow_lane, int64_t time_ns) {
  const std::vector<Id> lanes = lanes_beside(timeline.trace(), flow_lane, false);
  for (const Id lane : std::views::reverse(lanes)) {
    const std::optional<EventRef> slice = timeline.lanes().event_in(lane, {kUnknown, time_ns + 1}, Order::backward);
    if (slice && slice->end >= time_ns) return lane;
  }
  return lanes.empty() ? flow_lane : lanes[0];
}

}  // namespace

std::optional<EventRef> slice_around(const Timeline& timeline, Id lane, int64_t time_ns, Id id) {
  const Trace& trace = timeline.trace();
  std::optional<EventRef> found;
  const auto consider = [&](const SliceRow& row) {
    if (row.id == id) found = event_of(row, trace.header());
  };
  const std::vector<Id> lanes = lanes_beside(trace, lane, false);
  trace.scan_last_before<SliceRow>(lanes, time_ns, consider);
  trace.scan<SliceRow>(lanes, {time_ns, time_ns + 1}, consider);
  return found;
}

std::vector<SliceRow> slices_open_at(const Timeline& timeline, Id track, int64_t time_ns) {
  const Trace& trace = timeline.trace();
  std::vector<SliceRow> open;
  const std::vector<Id> lanes =
      trace.lanes_where([&](const Lane& each, const Track&) { return each.track == track && each.depth >= 0; });
  trace.scan_last_before<SliceRow>(lanes, time_ns + 1, [&](const SliceRow& row) {
    if (row.end() > time_ns) open.push_back(row);
  });
  return open;
}

std::optional<EventRef> first_child_of(const Timeline& timeline, const SliceRow& slice) {
  const Trace& trace = timeline.trace();
  Trace::Cursor<SliceRow> inside(trace, lanes_beside(trace, slice.lane, false), {slice.start, slice.end()});
  for (int read = 0; read < kMostRowsAhead; ++read) {
    const std::optional<SliceRow> row = inside.next();
    if (!row) break;
    if (row->parent == slice.id) return event_of(*row, trace.header());
  }
  return std::nullopt;
}

std::optional<EventRef> launch_of(const Timeline& timeline, const WorkRow& work) {
  if (!known(work.launch)) return std::nullopt;
  return slice_around(timeline, work.launch_lane, work.start - work.launch_lead, work.launch);
}

std::optional<EventRef> forward_operator_of(const Timeline& timeline, const SliceRow& slice) {
  const std::optional<BackwardLinkRow> link = timeline.trace().backward_link(slice.id);
  return link ? slice_around(timeline, link->forward_lane, link->forward_start, link->forward) : std::nullopt;
}

std::vector<WorkRow> work_launched_in(const Timeline& timeline, const SliceRow& slice) {
  const bool is_launch = (slice.flags & kMayStartWork) != 0;
  if (!is_launch && !known(slice.gpu_start_lag)) return {};
  const Header& header = timeline.trace().header();
  const Track& own = header.track_of(slice.lane);
  const TimeRange starts = is_launch
                               ? TimeRange{slice.start - kClockSkewNs}
                               : TimeRange{slice.start + slice.gpu_start_lag, slice.start + slice.gpu_end_lag + 1};
  // A range also has the work of a backward pass that its thread waits for.
  std::set<Id> threads{header.lanes[slice.lane].track};
  if (known(slice.uncounted_gpu_ns)) {
    for (const AwaitedPassRow& pass : timeline.trace().awaited_passes()) {
      if (pass.waiting_track == header.lanes[slice.lane].track && pass.start < slice.end() && pass.end > slice.start)
        threads.insert(pass.track);
    }
  }
  std::vector<WorkRow> work;
  for (const Id lane : timeline.trace().lanes_where([&](const Lane& each, const Track& track) {
         return track.kind == TrackKind::stream && track.process == own.process && each.depth >= 0;
       })) {
    Trace::Cursor<WorkRow> cursor(timeline.trace(), {lane}, starts);
    const size_t enough = work.size() + kMostArrows;
    for (int read = 0; read < kMostRowsAhead && work.size() < enough; ++read) {
      const std::optional<WorkRow> row = cursor.next();
      if (!row) break;
      if (!known(row->launch) ||
          (own.kind != TrackKind::async && !threads.contains(header.lanes[row->launch_lane].track)))
        continue;
      const int64_t launched_ns = row->start - row->launch_lead;
      // A stream runs one thread's work in order.
      if (launched_ns > slice.end()) break;
      if (is_launch ? row->launch == slice.id : launched_ns >= slice.start && launched_ns < slice.end())
        work.push_back(*row);
    }
  }
  sort_stably(work, {}, &WorkRow::start);
  work.resize(std::min(work.size(), kMostArrows));
  return work;
}

Arrow arrow_to(const WorkRow& work) { return {work.launch_lane, work.start - work.launch_lead, work.lane, work.start}; }

std::vector<Arrow> flows_of(Timeline& timeline, const EventRef& slice) {
  const Trace& trace = timeline.trace();
  std::vector<Arrow> arrows;
  const auto add_arrow_to = [&](const FlowRow& point) {
    const int64_t from_ns = point.start - point.previous_lead;
    arrows.push_back({lane_holding(timeline, point.previous_lane, from_ns), from_ns,
                      lane_holding(timeline, point.lane, point.start), point.start});
  };
  std::set<Id> sources;
  Trace::Cursor<FlowRow> inside(trace, lanes_beside(trace, slice.lane, true), {slice.start, slice.end + 1});
  for (size_t read = 0; read < 16 * kMostArrows && arrows.size() < kMostArrows; ++read) {
    const std::optional<FlowRow> point = inside.next();
    if (!point) break;
    if (lane_holding(timeline, point->lane, point->start) != slice.lane) continue;
    if (known(point->previous)) add_arrow_to(*point);
    if (point->step == FlowStep::start || point->step == FlowStep::step) sources.insert(point->id);
  }
  if (sources.empty()) return arrows;
  Trace::Cursor<FlowRow> later(trace, trace.lanes_of<FlowRow>(), {slice.start});
  for (int read = 0; read < kMostRowsAhead && arrows.size() < kMostArrows; ++read) {
    const std::optional<FlowRow> point = later.next();
    if (!point) break;
    if (sources.contains(point->previous)) add_arrow_to(*point);
  }
  return arrows;
}

}  // namespace ridgeline
