// Keeps CUPTI tracing for a moment after recording has stopped, and tells which work it then reports for nothing.
//
// If tracing is turned off while a graph runs, that graph's later launches overwrite the end times of its kernels.
#pragma once

#include <cstdint>

namespace ridgeline::cuda {

// Call on entry to each outermost call. Returns whether CUPTI must trace work.
bool needs_tracing(bool is_recorded, bool launches_graph, uint32_t correlation);
// Call for each record of work. Returns whether its launch was left unrecorded.
bool take_if_unrecorded(uint32_t correlation);
// For the end of a window, by which time all its work has been delivered.
void stop_lingering();

}  // namespace ridgeline::cuda
