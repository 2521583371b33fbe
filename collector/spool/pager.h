// Bringing in a segment's pages and unmapping them costs about as much as filling it, so a thread of ours does both for
// busy streams. It opens no file: the program may count on which descriptors are free.
#pragma once

#include "collector/spool/segment.h"

namespace ridgeline::spool {

// Does nothing if that thread is behind, or cannot be started. The writer may use the segment at once.
void populate_in_background(Segment& segment);
// In the background if it was populated there, which may not be over.
void release(Segment segment);

}  // namespace ridgeline::spool
