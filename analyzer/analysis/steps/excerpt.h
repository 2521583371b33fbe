// A stretch of one process's events, in memory.
#pragma once

#include "analyzer/base/time_range.h"
#include "analyzer/store/trace.h"

namespace ridgeline {

struct Excerpt {
  Id process = kUnknown;
  TimeRange time;
  // By start, each before those inside it. Those that are open when `time` begins are among them.
  std::vector<SliceRow> slices;
  // What has times, and was launched before `time` ends and is not over when it begins. By launch.
  std::vector<WorkRow> work;

  [[nodiscard]] std::span<const SliceRow> slices_starting_in(TimeRange starts) const;
  [[nodiscard]] std::span<const WorkRow> work_launched_in(TimeRange launches) const;
};

// Ends early, once it has about `most_events`.
Excerpt read_excerpt(const Trace& trace, Id process, TimeRange time, int64_t most_events);

// kForever if it has no GPU work.
int64_t first_launch_ns(const Trace& trace, Id process);

}  // namespace ridgeline
