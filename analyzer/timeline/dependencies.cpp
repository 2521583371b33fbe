#include "analyzer/timeline/dependencies.h"

#include "analyzer/analysis/replay/streams.h"
#include "analyzer/analysis/steps/examination.h"

namespace ridgeline {
namespace {

// A replay says which stream, but knows the work of earlier steps only by its counterpart.
std::optional<StreamWait> wait_of(const WorkRow& work, const WorkRow& counterpart, Timeline& timeline) {
  if (work.delay_ns < kShortestDelayNs) return std::nullopt;
  const std::optional<EventRef> last =
      timeline.lanes().event_in(counterpart.lane, {kUnknown, work.start}, Order::backward);
  if (!last || last->end <= work.start - work.delay_ns || last->end > work.start + kSkewOfStreamsNs ||
      work.start - last->end > kSlowestSignalNs)
    return std::nullopt;
  return StreamWait{event_of(work), *last, work.delay_ns};
}

void add_waits(const Replay& replay, Timeline& timeline, std::vector<StreamWait>& waits) {
  for (const Replay::Segment& segment : replay.segments) {
    std::optional<StreamWait> latest;
    for (const Replay::Link& link : segment.awaits) {
      const std::optional<StreamWait> wait = wait_of(*segment.work, *replay.segments[link.segment].work, timeline);
      if (wait && (!latest || wait->awaited.end > latest->awaited.end)) latest = wait;
    }
    if (latest) waits.push_back(*latest);
  }
}

void add_path(const Replay& replay, const Step& step, const Timeline& timeline, Marks& path) {
  const auto top_lane_of = [&](Id track) {
    const std::vector<Lane>& lanes = timeline.outline().header.lanes;
    return std::ranges::find_if(lanes, [&](const Lane& lane) { return lane.track == track && lane.depth == 0; }) -
           lanes.begin();
  };
  std::map<Id, std::vector<TimeRange>> by_track;
  for (const Replay::PathPart& part : replay.critical_path()) {
    using enum Replay::PathPart::Kind;
    if (part.kind == work)
      path[part.segment->work->lane].push_back({part.segment->work->start, part.segment->work->end()});
    if (part.kind == host) by_track[part.segment->thread].push_back(part.segment->time);
    if (part.kind != feeder) continue;
    for (const Id track : part.feeder->tracks) by_track[track].push_back(step.host);
  }
  for (const auto& [track, times] : by_track) {
    if (const Id lane = top_lane_of(track); lane < std::ssize(timeline.outline().header.lanes))
      std::ranges::copy(times, std::back_inserter(path[lane]));
  }
}

}  // namespace

Dependencies dependencies_in(Timeline& timeline, const TrackNode& device, TimeRange time, CriticalPath path,
                             int64_t most_events) {
  const Trace& trace = timeline.trace();
  const Header& header = trace.header();
  const auto is_on_first_stream = [&](Id lane) {
    return header.lanes[lane].track == header.lanes[device.lanes[0]].track;
  };
  if (path == CriticalPath::unwanted && std::ranges::all_of(device.lanes, is_on_first_stream)) return {};
  std::vector<StepRun> steps = timeline.outline().steps.runs_in(trace, device.process, device.device, time);
  int64_t events = 0;
  for (const StepRun& run : steps) {
    if (run.last_number > 0) accumulate(events, run.count > 1 ? most_events + 1 : run.step.events);
  }
  if (events > most_events) return {.is_too_long = true};
  Dependencies found;
  StepExaminer examiner(trace, device.process, [&](const WeightedStep& each, const AnalysedExcerpt& read) {
    const bool repeats = step_finders().at(each.step.finder).marking != Marking::none;
    const Replay replay = replay_as_recorded(trace, each.step, read, repeats);
    add_waits(replay, timeline, found.waits);
    ++found.steps;
    if (path == CriticalPath::unwanted) return;
    const double replayed_ns = replay.step_ns();
    is_close_to_measured(replayed_ns, measured_ns_of(each.step, replayed_ns, repeats))
        ? add_path(replay, each.step, timeline, found.critical_path)
        : static_cast<void>(++found.untrusted_steps);
  });
  for (const StepRun& run : steps) {
    if (run.step.is_step() && run.step.lacks_host == 0) examiner.add({run.step, 1});
  }
  examiner.finish();
  return found;
}

}  // namespace ridgeline
