// What a replay of each step shows: the waits between streams, and the critical path.
#pragma once

#include "analyzer/timeline/relations.h"
#include "analyzer/timeline/search.h"

namespace ridgeline {

// Work that would have started earlier but for work on another stream.
struct StreamWait {
  EventRef waiting;
  EventRef awaited;
  int64_t ns;

  [[nodiscard]] Arrow arrow() const { return {awaited.lane, awaited.end, waiting.lane, waiting.start}; }
};

struct Dependencies {
  std::vector<StreamWait> waits;
  Marks critical_path;
  int64_t steps = 0;            // that were replayed
  int64_t untrusted_steps = 0;  // whose replay is too far from what was measured to have a critical path
  bool is_too_long = false;     // so nothing was read
};

enum class CriticalPath { unwanted, wanted };

// Of the steps that overlap the time, on a node that covers one device.
Dependencies dependencies_in(Timeline& timeline, const TrackNode& device, TimeRange time, CriticalPath path,
                             int64_t most_events);

}  // namespace ridgeline
