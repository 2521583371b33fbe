// Finds events: by name, by a report's row, or under the pointer.
#pragma once

#include "analyzer/timeline/timeline.h"
#include "analyzer/timeline/viewport.h"

namespace ridgeline {

// The events whose name, operator, module, file or function holds `text`, whatever the case of its ASCII letters.
// Without a text, those of a report's row, or else all in the lanes.
struct Wanted {
  std::string text;
  Members members;
  std::vector<Id> lanes;  // empty for all

  [[nodiscard]] bool holds(const Timeline& timeline, const Subject& subject) const;
};

// Of a search for text, over the whole trace.
int64_t count_matches(const Timeline& timeline, const Wanted& wanted);

// The one after `from`, or before it, in order of start, lane and id. Past the trace's end it begins again. `from`
// may give only a time.
std::optional<EventRef> next_match(Timeline& timeline, const Wanted& wanted, const EventRef& from, Order order);

// The next in its lane, or the one before.
std::optional<EventRef> neighbour_of(Timeline& timeline, const EventRef& event, Order order);

// Visits those that start in `starts`, in each lane until `visit` returns false.
void for_each_match(Timeline& timeline, const Wanted& wanted, TimeRange starts,
                    const std::function<bool(const EventRef&)>& visit);

struct LongestEvents {
  std::vector<EventRef> events;  // the longest first
  std::vector<std::string> names;
  bool is_cut = false;  // there were too many to look at all
};
LongestEvents longest_matches(Timeline& timeline, const Wanted& wanted, TimeRange starts);

// By lane: where the wanted events lie, to a pixel.
using Marks = std::map<Id, std::vector<TimeRange>>;
Marks marks_of(Timeline& timeline, const Wanted& wanted, const std::vector<Id>& lanes, const Viewport& view);

// The event at this time, or else the nearest within `reach_ns`.
std::optional<EventRef> event_near(Timeline& timeline, Id lane, int64_t time_ns, int64_t reach_ns);

}  // namespace ridgeline
