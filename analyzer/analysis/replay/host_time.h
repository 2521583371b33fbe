// The host's time in a replay, by the code that takes it.
#pragma once

#include "analyzer/analysis/replay/replay.h"
#include "analyzer/analysis/waiting/host_parts.h"

namespace ridgeline {

// Finds its feeders, and takes the waits for those that set the pace out of its segments.
void add_feeders(Replay& replay, const Step& step, const AnalysedExcerpt& events);

// Each part has a sample, and they add up to the feeder's time as it was recorded.
void for_each_part(const Replay::Feeder& feeder, const Step& step, const AnalysedExcerpt& events,
                   const std::function<void(const HostPart&)>& visit);
// Without the waits that add_feeders took out.
void for_each_part(const Replay::Segment& segment, const Replay& replay, const AnalysedExcerpt& events,
                   const std::function<void(const HostPart&)>& visit);

}  // namespace ridgeline
