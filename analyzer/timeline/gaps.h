// The times in which a device is idle, and why it is.
#pragma once

#include "analyzer/analysis/waiting/idle_time.h"
#include "analyzer/timeline/timeline.h"
#include "analyzer/timeline/viewport.h"

namespace ridgeline {

// Every function here takes a node that covers one device.

struct GapPicture {
  using Shares = std::array<float, kIdleCauseNames.size()>;
  struct Caption {
    TimeRange time;
    std::string text;
  };

  std::vector<Shares> causes;     // for each pixel, how its idle time divides; all zero if that is unknown
  std::vector<Caption> captions;  // of the wide gaps
};

// It reads the events in view if there are no more than `most_events`. Otherwise a narrow step's idle time divides
// everywhere as its ledger does.
GapPicture gap_picture(Timeline& timeline, const TrackNode& device, const Viewport& view, int64_t most_events);

// The longest that lies within reach.
std::optional<TimeRange> gap_near(Timeline& timeline, const TrackNode& device, int64_t time_ns, int64_t reach_ns);

// The first that starts at this time or later.
std::optional<WorkRow> work_from(const Timeline& timeline, const TrackNode& device, int64_t time_ns);

struct IdleReasons {
  IdleTime idle;   // without reasons if the trace lacks the host
  TimeRange time;  // that they cover, which is only the start of a time with very many events
};
IdleReasons reasons_in(Timeline& timeline, const TrackNode& device, TimeRange time);

}  // namespace ridgeline
