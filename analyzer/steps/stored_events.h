// Finds steps in events that are already stored.
#pragma once

#include "analyzer/steps/cutting.h"
#include "analyzer/store/trace.h"

namespace ridgeline {

// Those that ran GPU work, or else operators; by rank. Only they have steps.
std::vector<Id> working_processes(const Header& header);

// Of its streams, or else of its slices.
std::vector<Id> lanes_of_process(const EventReader& events, Id process, bool of_streams);

// Reads all of the process's events, and stores its steps in `steps`.
void find_steps_in(const EventReader& events, Id process, CutOptions options, const Database& steps);

// Replaces the steps of every process. `writable` is a second connection to the trace.
void rebuild_steps(const Trace& trace, const Database& writable);

}  // namespace ridgeline
