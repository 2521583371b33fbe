// Decides how much of the time before each step is the step's. The rest is a checkpoint, a pause or the start-up.
#pragma once

#include "analyzer/steps/finder.h"

namespace ridgeline {

// Sets each step's `since_ns`, and shortens those that hold a checkpoint or a gap in the recording.
void set_pauses_apart(const Search& search, std::vector<HostStep>& steps);

}  // namespace ridgeline
