#include "analyzer/query/selection.h"

#include <algorithm>

#include "analyzer/base/error.h"
#include "analyzer/store/sampled_totals.h"
#include "analyzer/store/tiles.h"

namespace ridgeline {
namespace {

std::vector<TimeRange> merged(std::vector<TimeRange> intervals) {
  std::ranges::sort(intervals, {}, &TimeRange::from);
  std::vector<TimeRange> disjoint;
  for (const TimeRange& interval : intervals) {
    if (disjoint.empty() || interval.from > disjoint.back().to) disjoint.push_back(interval);
    disjoint.back().to = std::max(disjoint.back().to, interval.to);
  }
  return disjoint;
}

bool overlaps(const std::vector<TimeRange>& intervals, TimeRange time) {
  const auto first = std::ranges::upper_bound(intervals, time.from, {}, &TimeRange::to);
  return first != intervals.end() && first->from < time.to;
}

bool covers(const std::map<Id, std::vector<TimeRange>>& intervals_by_owner, Id owner, int64_t time_ns) {
  const auto found = intervals_by_owner.find(owner);
  return found != intervals_by_owner.end() && overlaps(found->second, {time_ns, time_ns + 1});
}

void require_memory_track(const Trace& trace, Id track) {
  trace.require_among(track, trace.header().tracks.size());
  if (trace.header().tracks[track].kind != TrackKind::memory)
    trace.database().fail_as_damaged("a track has lost its kind");
}

std::vector<Id> lanes_holding(const Trace& trace, int64_t kinds) {
  return trace.lanes_where([&](const Lane& lane, const Track&) { return (lane.slice_kinds & kinds) != 0; });
}

}  // namespace

Selection::Selection(const Trace& trace, Filter filter) : trace_(trace), filter_(std::move(filter)) {
  if (filter_.range) find_ranges(*filter_.range);
}

void Selection::find_ranges(const std::string& name) {
  std::unordered_map<Id, bool> matches;
  ranges_extent_ = {kForever, kUnknown};
  trace_.scan<SliceRow>(lanes_holding(trace_, bit(SliceKind::range)), {}, [&](const SliceRow& row) {
    const auto [match, is_new] = matches.try_emplace(row.label);
    if (is_new) {
      const Label label = trace_.label(row.label);
      match->second = label.kind == SliceKind::range && trace_.text(label.name) == name;
    }
    if (!match->second) return;
    const Track& track = trace_.header().track_of(row.lane);
    Intervals& intervals = track.kind == TrackKind::async ? ranges_by_process_[track.process]
                                                          : ranges_by_track_[trace_.header().lanes.at(row.lane).track];
    intervals.push_back({row.start, row.end()});
    ranges_extent_.from = std::min(ranges_extent_.from, row.start - kLongestLeadOfWorkNs);
    // Work without times lies wherever the collector gave up on it.
    const bool may_have_untimed_work = trace_.header().count_of(Anomaly::untimed_work) > 0;
    const int64_t work_end = may_have_untimed_work ? kForever : plus(row.start + 1, row.gpu_end_lag);
    ranges_extent_.to = std::max({ranges_extent_.to, row.end(), work_end});
  });
  if (ranges_by_track_.empty() && ranges_by_process_.empty()) {
    throw Error("the trace has no range named '{}'. `prof-analyze ranges` lists those it has.", name);
  }
  for (auto* owners : {&ranges_by_track_, &ranges_by_process_}) {
    for (auto& [owner, intervals] : *owners) intervals = merged(std::move(intervals));
  }
  add_awaited_passes();
}

void Selection::add_awaited_passes() {
  std::map<Id, Intervals> awaited;
  for (const AwaitedPassRow& pass : trace_.awaited_passes()) {
    const auto ranges = ranges_by_track_.find(pass.waiting_track);
    if (ranges == ranges_by_track_.end()) continue;
    for (auto range = std::ranges::upper_bound(ranges->second, pass.start, {}, &TimeRange::to);
         range != ranges->second.end() && range->from < pass.end; ++range)
      awaited[pass.track].push_back(intersection(*range, {pass.start, pass.end}));
  }
  for (auto& [track, intervals] : awaited) {
    Intervals& own = ranges_by_track_[track];
    intervals.insert(intervals.end(), own.begin(), own.end());
    own = merged(std::move(intervals));
  }
}

int64_t Selection::wall_ns() const {
  const Header& header = trace_.header();
  if (!known(header.start_ns) || !known(header.end_ns)) return 0;
  const TimeRange window = intersection({header.start_ns, header.end_ns}, filter_.time);
  Intervals all = filter_.range ? Intervals() : Intervals{window};
  for (const auto* owners : {&ranges_by_track_, &ranges_by_process_}) {
    for (const auto& [owner, intervals] : *owners) all.insert(all.end(), intervals.begin(), intervals.end());
  }
  int64_t total_ns = 0;
  for (const TimeRange& interval : merged(std::move(all))) {
    for (const TimeRange part : parts_of(intersection(interval, window))) total_ns += length_of(part);
  }
  return total_ns;
}

Selection::Intervals Selection::parts_of(TimeRange time) const {
  if (filter_.parts.empty()) return {time};
  Intervals parts;
  for (auto part = std::ranges::upper_bound(filter_.parts, time.from, {}, &TimeRange::to);
       part != filter_.parts.end() && part->from < time.to; ++part)
    parts.push_back(intersection(*part, time));
  return parts;
}

bool Selection::in_parts(int64_t time_ns) const {
  return filter_.parts.empty() || overlaps(filter_.parts, {time_ns, time_ns + 1});
}

bool Selection::has_range_in(Id process, TimeRange time) const {
  const auto is_own = [&](const auto& entry) {
    return trace_.header().tracks.at(entry.first).process == process && overlaps(entry.second, time);
  };
  return std::ranges::any_of(ranges_by_track_, is_own) ||
         (ranges_by_process_.contains(process) && overlaps(ranges_by_process_.at(process), time));
}

bool Selection::in_range(Id lane, int64_t time_ns) const {
  return covers(ranges_by_track_, trace_.header().lanes.at(lane).track, time_ns) ||
         covers(ranges_by_process_, trace_.header().track_of(lane).process, time_ns);
}

bool Selection::in_range(const WorkRow& row) const {
  return !filter_.range || (known(row.launch) && in_range(row.launch_lane, row.start - row.launch_lead));
}

bool Selection::selects(const SliceRow& row) const {
  return in_parts(row.start) && (!filter_.range || in_range(row.lane, row.start));
}

bool Selection::selects(const WorkRow& row) const { return in_parts(row.start) && in_range(row); }

std::map<Id, Id> Selection::operators_around_ranges() const {
  std::map<Id, Id> labels;
  if (ranges_by_track_.empty()) return labels;
  trace_.scan<SliceRow>(lanes_holding(trace_, bit(SliceKind::op)), {.to = ranges_extent_.to}, [&](const SliceRow& row) {
    const auto ranges = ranges_by_track_.find(trace_.header().lanes.at(row.lane).track);
    if (ranges == ranges_by_track_.end() || selects(row)) return;
    const auto next = std::ranges::upper_bound(ranges->second, row.start, {}, &TimeRange::from);
    if (next != ranges->second.end() && next->from < row.end() && trace_.label(row.label).kind == SliceKind::op)
      labels[row.id] = row.label;
  });
  return labels;
}

template <class Totals, class Row, class Add>
TotalsMap<Totals> Selection::totals(const std::vector<Id>& lanes, Medians medians, const Add& add) const {
  const bool by_range = filter_.range && !std::is_same_v<Row, MemoryRow>;
  const TimeRange time = by_range ? intersection(filter_.time, ranges_extent_) : filter_.time;
  TotalsMap<Totals> result;
  const auto scan = [&](TimeRange part, Precision precision) {
    trace_.scan<Row>(lanes, part, [&](const Row& row) { add(result, row, precision); });
  };
  const Intervals parts = parts_of(time);
  for (const TimeRange part : parts) {
    for (const TimeRange edge : by_range ? std::vector{part} : merge_tiles(trace_.database(), part, result))
      scan(edge, Precision::bucketed);
  }
  int64_t events = 0;
  for (const auto& [key, value] : result) {
    if constexpr (requires { key.device; }) trace_.require_among(key.device, trace_.header().devices.size());
    if constexpr (std::is_same_v<Totals, MemoryTotals>) require_memory_track(trace_, key.track);
    accumulate(events, value.calls);
  }
  if (medians == Medians::needed && events <= kMostEventsForExactMedians) {
    result.clear();
    for (const TimeRange part : parts) scan(part, Precision::exact);
  }
  return result;
}

TotalsMap<WorkTotals> Selection::work_totals(Medians medians) const {
  const auto add = [&](TotalsMap<WorkTotals>& into, const WorkRow& row, Precision precision) {
    if (!selects(row)) return;
    WorkTotals& totals = into[{row.config, trace_.header().track_of(row.lane).device}];
    totals.add(row, precision);
    if (!known(row.launch)) return;
    totals.launch.add(launch_share(row.launch_duration, row.launch_position, trace_.parts_of_launch(row.launch)),
                      precision);
  };
  return totals<WorkTotals, WorkRow>(trace_.lanes_of<WorkRow>(), medians, add);
}

TotalsMap<IndirectWorkTotals> Selection::indirect_work_totals() const {
  const std::map<Id, Id> around = operators_around_ranges();
  const auto add = [&](TotalsMap<IndirectWorkTotals>& into, const WorkRow& row, Precision /*precision*/) {
    if (!selects(row) || trace_.config(row.config).kind == WorkKind::failed) return;
    if (IndirectWorkTotals::counts(row)) into[{row.captured_path()}].add(row);
    if (around.contains(row.op)) into[{kUnknown}].add(row);
  };
  return totals<IndirectWorkTotals, WorkRow>(trace_.lanes_of<WorkRow>(), Medians::unneeded, add);
}

TotalsMap<PathTotals> Selection::path_totals() const {
  const auto add = [&](TotalsMap<PathTotals>& into, const WorkRow& row, Precision /*precision*/) {
    if (known(row.duration) && selects(row)) into[PathKey::of(row, trace_.header().track_of(row.lane).device)].add(row);
  };
  return totals<PathTotals, WorkRow>(trace_.lanes_of<WorkRow>(), Medians::unneeded, add);
}

TotalsMap<SampledTotals> Selection::sampled_totals() const {
  TotalsMap<SampledTotals> totals;
  for (const TimeRange edge : filter_.range || !filter_.parts.empty()
                                  ? std::vector{filter_.time}
                                  : merge_tiles(trace_.database(), filter_.time, totals)) {
    share_samples(trace_, edge, [&](const WorkRow& row, PathKey key, const SampledTotals& share) {
      if (selects(row)) totals[key].merge(share);
    });
  }
  return totals;
}

void Selection::for_each_set_of_arguments(const ArgumentsVisitor& visit) const {
  const auto visit_tile = [&](std::string_view bytes) {
    TotalsMap<ArgumentTotals> tile;
    if (!merge_encoded(bytes, tile)) return false;
    for (const auto& [key, totals] : tile) visit(key, totals.calls);
    return true;
  };
  const bool must_scan = filter_.range || !filter_.parts.empty() || trace_.header().declared_work.empty();
  for (const TimeRange edge : must_scan
                                  ? std::vector{filter_.time}
                                  : read_tiles(trace_.database(), ArgumentTotals::kSubject, filter_.time, visit_tile)) {
    trace_.scan<WorkRow>(trace_.lanes_of<WorkRow>(), edge, [&](const WorkRow& row) {
      if (known(row.duration) && selects(row))
        visit({PathKey::of(row, trace_.header().track_of(row.lane).device), row.arguments}, 1);
    });
  }
}

TotalsMap<SliceTotals> Selection::slice_totals(int64_t kinds, Medians medians) const {
  const auto add = [&](TotalsMap<SliceTotals>& into, const SliceRow& row, Precision precision) {
    if (selects(row)) into[{row.label}].add(row, precision);
  };
  return totals<SliceTotals, SliceRow>(lanes_holding(trace_, kinds), medians, add);
}

TotalsMap<MemoryTotals> Selection::memory_totals() const {
  const auto add = [&](TotalsMap<MemoryTotals>& into, const MemoryRow& row, Precision precision) {
    into[{trace_.header().lanes.at(row.lane).track}].add(row, precision);
  };
  const std::vector<Id> lanes = trace_.lanes_of<MemoryRow>();
  TotalsMap<MemoryTotals> result = totals<MemoryTotals, MemoryRow>(lanes, Medians::unneeded, add);
  trace_.scan_last_before<MemoryRow>(lanes, filter_.time.from, [&](MemoryRow held) {
    held.bytes = 0;
    add(result, held, Precision::bucketed);
  });
  return result;
}

void Selection::for_each_running_at(int64_t time_ns, const std::function<void(const WorkRow&)>& visit) const {
  trace_.scan_last_before<WorkRow>(trace_.lanes_of<WorkRow>(), time_ns, [&](const WorkRow& row) {
    if (known(row.duration) && row.end() > time_ns && in_range(row)) visit(row);
  });
}

// Each piece of work adds the stretch after its overlap to busy time, and these stretches are disjoint. So the totals
// need correcting only for the work that is running at either end of the selected time.
std::map<Id, DeviceTime> Selection::device_times(const TotalsMap<WorkTotals>& work) const {
  if (filter_.range) return device_times_in_ranges();
  const TimeRange time = filter_.time;
  std::map<Id, DeviceTime> devices;
  for (const auto& [key, totals] : work) {
    DeviceTime& device = devices[key.device];
    accumulate(device.busy_ns, totals.busy_ns);
    device.first_start = std::min(device.first_start, totals.first_start);
    device.last_end = std::max(device.last_end, std::min(totals.last_end, time.to));
  }
  const Intervals parts = parts_of(time);
  for (const TimeRange part : parts) {
    for_each_running_at(part.from, [&](const WorkRow& row) {
      DeviceTime& device = devices[trace_.header().track_of(row.lane).device];
      device.busy_ns += length_of(intersection({row.start + row.overlap_ns, row.end()}, part));
      device.first_start = std::min(device.first_start, part.from);
      device.last_end = std::max(device.last_end, std::min(row.end(), part.to));
    });
    for_each_running_at(part.to, [&](const WorkRow& row) {
      if (row.start < part.from) return;
      devices[trace_.header().track_of(row.lane).device].busy_ns -=
          row.end() - std::max(row.start + row.overlap_ns, part.to);
    });
  }
  for (size_t i = 1; i < parts.size(); ++i) {
    for (auto& [id, device] : devices)
      device.unselected_ns +=
          length_of(intersection({parts[i - 1].to, parts[i].from}, {device.first_start, device.last_end}));
  }
  return devices;
}

// Stored overlaps are with all work, so a selection of it needs a union of its own.
std::map<Id, DeviceTime> Selection::device_times_in_ranges() const {
  std::map<Id, DeviceTime> devices;
  const auto add = [&](const WorkRow& row) {
    if (!known(row.duration) || !selects(row)) return;
    const TimeRange part = intersection({row.start, row.end()}, filter_.time);
    DeviceTime& device = devices[trace_.header().track_of(row.lane).device];
    device.busy_ns += length_of({std::max(part.from, device.last_end), part.to});
    device.first_start = std::min(device.first_start, part.from);
    device.last_end = std::max(device.last_end, part.to);
  };
  for_each_running_at(filter_.time.from, add);
  trace_.scan_in_order<WorkRow>(trace_.lanes_of<WorkRow>(), intersection(filter_.time, ranges_extent_), add);
  return devices;
}

}  // namespace ridgeline
