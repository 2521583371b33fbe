// Follows events from the queue whose command they stand for to the queues that wait for them.
#pragma once

#include "collector/opencl/queues.h"

namespace ridgeline::opencl {

struct WaitList {
  cl_uint count = 0;
  const cl_event* events = nullptr;
};

void remember_event(cl_event event, int64_t correlation);

// For a command that has been enqueued, before it gets its correlation id.
void record_waits(spool::Thread& thread, const Queue& queue, WaitList list, int64_t time_ns);

}  // namespace ridgeline::opencl
