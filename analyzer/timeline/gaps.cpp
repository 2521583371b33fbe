#include "analyzer/timeline/gaps.h"

#include "analyzer/base/text.h"
#include "analyzer/reports/words/idle_words.h"
#include "analyzer/timeline/lane_picture.h"

namespace ridgeline {
namespace {

constexpr int64_t kEventsReadAtOnce = 60'000;
constexpr int64_t kMostEventsOfGap = 200'000;
constexpr size_t kMostWorkWithinReach = 5000;
constexpr double kWidestStepByLedger = 100;
constexpr double kNarrowestCaptioned = 44;

bool lacks_host(const Header& header, Id process) {
  return std::ranges::none_of(
      header.tracks, [&](const Track& track) { return track.process == process && track.kind == TrackKind::thread; });
}

// A gap is the doing of the thread that ends it, so the excerpt gets that work even if it comes later.
Excerpt excerpt_with_next_work(const Timeline& timeline, const TrackNode& device, TimeRange time, int64_t most_events) {
  Excerpt excerpt = read_excerpt(timeline.trace(), device.process, time, most_events);
  const std::optional<WorkRow> next = work_from(timeline, device, excerpt.time.to);
  if (next && launch_time(*next) >= excerpt.time.to) excerpt.work.push_back(*next);
  return excerpt;
}

void add_causes(const Ledger& ledger, double weight, GapPicture::Shares& shares) {
  for (size_t i = 0; i < shares.size(); ++i)
    shares.at(i) += static_cast<float>(weight * static_cast<double>(ledger.idle_by_cause.at(i)));
}

// Reasons that differ only in their cause or their thread's state count together.
std::string caption_of(const IdleTime& idle) {
  constexpr double kNearlyAll = 0.8;
  std::map<std::string, double> by_name;
  for (const IdleReason& reason : idle.reasons) by_name[name_and_place_in_words(reason)] += reason.ns;
  if (by_name.empty()) return "";
  const auto& [name, ns] = *std::ranges::max_element(by_name, {}, [](const auto& entry) { return entry.second; });
  return printable(ns >= kNearlyAll * idle.ns ? name
                                              : format_share(std::llround(ns), std::llround(idle.ns)) + " " + name);
}

void add_events(const Trace& trace, const AnalysedExcerpt& events, Id device, const Viewport& view,
                GapPicture& picture) {
  const TimeRange read = intersection(events.excerpt.time, view.time);
  spread(view, read.from, read.to, [&](int x, double /*share*/) {
    const int64_t from_ns = view.time_at(x);
    add_causes(
        events.accounts.ledger(device, intersection({from_ns, std::max(from_ns + 1, view.time_at(x + 1))}, read)), 1,
        picture.causes[x]);
  });
  for (const auto& [thread, time] : events.accounts.waits_for_host(device, read)) {
    if (static_cast<double>(length_of(time)) >= kNarrowestCaptioned * view.ns_per_pixel())
      picture.captions.push_back({time, caption_of(idle_time_in(trace, events, device, time))});
  }
}

}  // namespace

GapPicture gap_picture(Timeline& timeline, const TrackNode& device, const Viewport& view, int64_t most_events) {
  const Trace& trace = timeline.trace();
  const StepIndex& steps = timeline.outline().steps;
  GapPicture picture{std::vector<GapPicture::Shares>(view.width)};
  if (lacks_host(trace.header(), device.process)) return picture;
  int64_t read_to_ns = view.time.from;
  if (events_in(steps.runs_in(trace, device.process, kUnknown, view.time), view.time) <= most_events) {
    Roles roles(trace);
    // The estimate may be far off where one step has all the events in a part of its time.
    for (int64_t left = 2 * most_events; read_to_ns < view.time.to && left > 0; left -= kEventsReadAtOnce) {
      const AnalysedExcerpt events(
          trace, roles, excerpt_with_next_work(timeline, device, {read_to_ns, view.time.to}, kEventsReadAtOnce));
      add_events(trace, events, device.device, view, picture);
      read_to_ns = events.excerpt.time.to;
    }
  }
  for (const StepRun& run : steps.runs_in(trace, device.process, device.device, {read_to_ns, view.time.to})) {
    const double pixels = static_cast<double>(length_of(run.step.time)) / view.ns_per_pixel();
    if (pixels <= 0 || pixels > kWidestStepByLedger || run.step.time.to <= read_to_ns) continue;
    spread(view, std::max(run.step.time.from, read_to_ns), run.step.time.to,
           [&](int x, double share) { add_causes(run.step.ledger, share / pixels, picture.causes[x]); });
  }
  for (GapPicture::Shares& shares : picture.causes) {
    const float all = std::accumulate(shares.begin(), shares.end(), 0.0F);
    for (float& share : shares) share = all > 0 ? share / all : 0;
  }
  return picture;
}

std::optional<TimeRange> gap_near(Timeline& timeline, const TrackNode& device, int64_t time_ns, int64_t reach_ns) {
  const TimeRange whole = timeline.outline().time;
  TimeRange near{time_ns - reach_ns, time_ns + reach_ns + 1};
  int64_t busy_until_ns = whole.from;
  for (const Id lane : device.lanes) {
    if (const std::optional<EventRef> work = timeline.lanes().event_in(lane, {kUnknown, near.from}, Order::backward))
      busy_until_ns = std::max(busy_until_ns, work->end);
  }
  std::optional<TimeRange> longest;
  Trace::Cursor<WorkRow> later(timeline.trace(), device.lanes, {near.from});
  for (size_t read = 0; read < kMostWorkWithinReach && busy_until_ns < near.to; ++read) {
    const std::optional<WorkRow> work = later.next();
    const TimeRange gap{busy_until_ns, work ? work->start : whole.to};
    if (gap.contains(time_ns) && length_of(gap) > reach_ns) return gap;
    if (length_of(gap) > (longest ? length_of(*longest) : 0)) longest = gap;
    if (!work) break;
    busy_until_ns = std::max(busy_until_ns, work->end());
  }
  return longest;
}

std::optional<WorkRow> work_from(const Timeline& timeline, const TrackNode& device, int64_t time_ns) {
  return Trace::Cursor<WorkRow>(timeline.trace(), device.lanes, {time_ns}).next();
}

IdleReasons reasons_in(Timeline& timeline, const TrackNode& device, TimeRange time) {
  const Trace& trace = timeline.trace();
  if (lacks_host(trace.header(), device.process)) return {{}, time};
  Roles roles(trace);
  const AnalysedExcerpt events(trace, roles, excerpt_with_next_work(timeline, device, time, kMostEventsOfGap));
  return {idle_time_in(trace, events, device.device, events.excerpt.time), events.excerpt.time};
}

}  // namespace ridgeline
