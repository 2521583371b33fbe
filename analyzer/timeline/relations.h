// What an event is tied to: its launch, its work, the slices around it, its flows.
#pragma once

#include "analyzer/timeline/timeline.h"

namespace ridgeline {

struct Arrow {
  Id from_lane;
  int64_t from_ns;
  Id to_lane;
  int64_t to_ns;
};

template <class Row>
Row row_of(const Trace& trace, const EventRef& event) {
  return trace.row_at<Row>(event.lane, event.start, event.id);
}

// The slice with this id that is open at `time_ns` on the track of `lane`.
std::optional<EventRef> slice_around(const Timeline& timeline, Id lane, int64_t time_ns, Id id);

// From the outermost.
std::vector<SliceRow> slices_open_at(const Timeline& timeline, Id track, int64_t time_ns);
std::optional<EventRef> first_child_of(const Timeline& timeline, const SliceRow& slice);

std::optional<EventRef> launch_of(const Timeline& timeline, const WorkRow& work);
std::optional<EventRef> forward_operator_of(const Timeline& timeline, const SliceRow& slice);

// The first pieces of work that were launched in this slice or by it, in order of their starts.
std::vector<WorkRow> work_launched_in(const Timeline& timeline, const SliceRow& slice);
Arrow arrow_to(const WorkRow& work);

// Those that begin or end in the slice itself rather than in a child.
std::vector<Arrow> flows_of(Timeline& timeline, const EventRef& slice);

}  // namespace ridgeline
