#include "analyzer/timeline/search.h"

#include <cstring>
#include <sstream>

#include "analyzer/base/text.h"
#include "analyzer/query/selection.h"

namespace ridgeline {
namespace {

// Decides once for each subject.
class Matcher {
 public:
  Matcher(const Timeline& timeline, const Wanted& wanted) : timeline_(timeline), wanted_(wanted) {}

  std::function<bool(SubjectCode)> for_lane(Id lane) {
    auto& verdicts = verdicts_[timeline_.trace().header().track_of(lane).device];
    return [this, lane, &verdicts](SubjectCode code) {
      if (const auto found = verdicts.find(code); found != verdicts.end()) return found->second;
      return verdicts[code] = wanted_.holds(timeline_, timeline_.subject_of(lane, code));
    };
  }

 private:
  const Timeline& timeline_;
  const Wanted& wanted_;
  std::map<Id, std::unordered_map<SubjectCode, bool>> verdicts_;  // by device; kUnknown for the host
};

std::vector<Id> event_lanes(const Timeline& timeline, const Wanted& wanted) {
  if (!wanted.lanes.empty()) return wanted.lanes;
  return timeline.trace().lanes_where([](const Lane& lane, const Track& track) {
    return lane.depth >= 0 && track.kind != TrackKind::counter && track.kind != TrackKind::memory;
  });
}

}  // namespace

bool Wanted::holds(const Timeline& timeline, const Subject& subject) const {
  if (text.empty()) return !lanes.empty() || members.has(subject);
  const auto is_in = [&](const std::string& name) { return strcasestr(name.c_str(), text.c_str()) != nullptr; };
  if (is_in(timeline.full_name(subject)) || is_in(timeline.short_name(subject))) return true;
  const Trace& trace = timeline.trace();
  if (known(subject.label)) {
    const Label label = trace.label(subject.label);
    // A sample is named after the user's function, and has the innermost of any as its domain.
    if (is_in(trace.text(label.kind == SliceKind::sample ? label.domain : label.name))) return true;
  }
  const Site site = timeline.site_of(subject);
  if (is_in(site.module) || is_in(ridgeline::holds(text, "/") ? site.file : site.place())) return true;
  std::istringstream frames(site.stack);
  for (std::string frame; std::getline(frames, frame, ';');) {
    if (const size_t end = frame.find("): "); is_in(end != std::string::npos ? frame.substr(end + 3) : frame))
      return true;
  }
  return false;
}

int64_t count_matches(const Timeline& timeline, const Wanted& wanted) {
  const Selection all(timeline.trace(), {});
  int64_t count = 0;
  for (const auto& [key, totals] : all.slice_totals(~int64_t{0}, Medians::unneeded)) {
    if (wanted.holds(timeline, {.label = key.label})) accumulate(count, totals.calls);
  }
  for (const auto& [key, totals] : all.path_totals()) {
    if (wanted.holds(timeline, timeline.subject_of(key))) accumulate(count, totals.calls);
  }
  return count;
}

std::optional<EventRef> next_match(Timeline& timeline, const Wanted& wanted, const EventRef& from, Order order) {
  const bool forward = order == Order::forward;
  const auto precedes = [&](const EventRef& a, const EventRef& b) {
    return forward ? std::tie(a.start, a.lane, a.id) < std::tie(b.start, b.lane, b.id)
                   : std::tie(a.start, a.lane, a.id) > std::tie(b.start, b.lane, b.id);
  };
  Matcher matcher(timeline, wanted);
  std::optional<EventRef> best;
  for (const bool has_wrapped : {false, true}) {
    TimeRange starts = has_wrapped ? TimeRange{}
                       : forward   ? TimeRange{from.start}
                                   : TimeRange{kUnknown, from.start + 1};
    for (const Id lane : event_lanes(timeline, wanted)) {
      timeline.lanes().walk(lane, {starts, order, matcher.for_lane(lane), [&](const EventRef& event) {
                                     if (!has_wrapped && !precedes(from, event)) return true;
                                     if (!best || precedes(event, *best)) best = event;
                                     return false;
                                   }});
      if (best) (forward ? starts.to : starts.from) = best->start + (forward ? 1 : 0);
    }
    if (best) break;
  }
  return best;
}

std::optional<EventRef> neighbour_of(Timeline& timeline, const EventRef& event, Order order) {
  std::optional<EventRef> found;
  bool has_passed = false;
  const auto visit = [&](const EventRef& each) {
    if (std::exchange(has_passed, has_passed || each.id == event.id)) found = each;
    return !found;
  };
  const TimeRange starts = order == Order::forward ? TimeRange{event.start} : TimeRange{kUnknown, event.start + 1};
  timeline.lanes().walk(event.lane, {starts, order, [](SubjectCode) { return true; }, visit});
  return found;
}

void for_each_match(Timeline& timeline, const Wanted& wanted, TimeRange starts,
                    const std::function<bool(const EventRef&)>& visit) {
  Matcher matcher(timeline, wanted);
  for (const Id lane : event_lanes(timeline, wanted))
    timeline.lanes().walk(lane, {starts, Order::forward, matcher.for_lane(lane), visit});
}

LongestEvents longest_matches(Timeline& timeline, const Wanted& wanted, TimeRange starts) {
  constexpr size_t kMostListed = 200;
  constexpr int64_t kMostLookedAt = 1'000'000;
  LongestEvents longest;
  std::vector<EventRef>& events = longest.events;
  const auto keep_longest = [&] {
    std::ranges::sort(events, {}, [](const EventRef& each) {
      return std::tuple(each.start - each.end, each.start, each.lane, each.id);
    });
    events.resize(std::min(events.size(), kMostListed));
  };
  // A row that has slices stands for those, and their work only comes with them.
  const bool lists_slices = wanted.members.has_slices();
  int64_t seen = 0;
  for_each_match(timeline, wanted, starts, [&](const EventRef& event) {
    if (lists_slices && timeline.outline().header.track_of(event.lane).kind == TrackKind::stream) return false;
    longest.is_cut = ++seen > kMostLookedAt;
    if (!longest.is_cut) events.push_back(event);
    if (events.size() == 8 * kMostListed) keep_longest();
    return !longest.is_cut;
  });
  keep_longest();
  for (const EventRef& event : events) longest.names.push_back(timeline.short_name(event));
  return longest;
}

Marks marks_of(Timeline& timeline, const Wanted& wanted, const std::vector<Id>& lanes, const Viewport& view) {
  const auto pixel_ns = static_cast<int64_t>(view.ns_per_pixel());
  Matcher matcher(timeline, wanted);
  Marks marks;
  for (const Id lane : lanes) {
    const auto add = [&](TimeRange stretch) {
      std::vector<TimeRange>& found = marks[lane];
      if (found.empty() || stretch.from - found.back().to > pixel_ns) found.push_back(stretch);
      found.back().to = std::max(found.back().to, stretch.to);
    };
    const auto add_event = [&](const EventRef& event) {
      add({event.start, event.end});
      return true;
    };
    const std::function<bool(SubjectCode)> is_wanted = matcher.for_lane(lane);
    const std::optional<EventRef> earlier =
        timeline.lanes().event_in(lane, {kUnknown, view.time.from}, Order::backward);
    if (earlier && earlier->end > view.time.from && is_wanted(earlier->subject)) add_event(*earlier);
    timeline.lanes().walk(lane,
                          {{view.time.from, view.time.to + 1}, Order::forward, is_wanted, add_event, add, pixel_ns});
  }
  return marks;
}

std::optional<EventRef> event_near(Timeline& timeline, Id lane, int64_t time_ns, int64_t reach_ns) {
  const std::optional<EventRef> before = timeline.lanes().event_in(lane, {kUnknown, time_ns + 1}, Order::backward);
  const std::optional<EventRef> after =
      timeline.lanes().event_in(lane, {time_ns + 1, time_ns + reach_ns + 1}, Order::forward);
  const int64_t farthest_ns = after ? after->start - time_ns : reach_ns;
  return before && time_ns - before->end <= farthest_ns ? before : after;
}

}  // namespace ridgeline
