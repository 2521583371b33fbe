// Making a segment and bringing in its pages costs about as much as filling it. So once a stream is busy, a thread of
// ours keeps one of the largest ready, and unmaps those that are done. Neither function waits for it.
#pragma once

#include "collector/spool/segment.h"

namespace ridgeline::spool {

// Without memory if none is ready that would be read after `current`.
Segment take_spare_after(const Segment& current);
// Unmaps a sealed segment, and has the next spare made.
void retire_and_order_spare(Segment sealed);

}  // namespace ridgeline::spool
