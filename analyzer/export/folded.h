// Folded stacks, which flame graph tools read: a line of frames between semicolons, a space, and a number.
#pragma once

#include "analyzer/analysis/waiting/time_stacks.h"

namespace ridgeline {

// The first frame is "gpu" or "idle", and the number is nanoseconds.
std::string folded_text_of(const TimeStacks& stacks);

}  // namespace ridgeline
