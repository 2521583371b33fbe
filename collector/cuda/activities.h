// GPU work, from CUPTI's activity records to spool records.
#pragma once

#include "collector/cuda/cupti.h"

namespace ridgeline::cuda {

// Throws Unavailable.
void start_activities();
// Switches the records of kernels, copies and memsets on or off. Costs one load if nothing changes.
void trace_work(bool enabled);
bool traces_work();
// Only the kernels' records, while no other thread can launch.
void suspend_kernel_records(bool suspended);
void stop_activities();

// CUPTI reports no releases for the memory that goes with a context.
void write_context_end(CUcontext context);
void write_kernel(const CUpti_ActivityKernel9& kernel);
void write_activity(const CUpti_Activity& activity);

}  // namespace ridgeline::cuda
