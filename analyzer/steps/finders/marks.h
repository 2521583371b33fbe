// What the finders that go by slices share.
#pragma once

#include "analyzer/steps/finder.h"

namespace ridgeline {

using Marks = std::vector<const HostSlice*>;

Marks marks_with(const Search& search, Cue cue);

// Those that end in the searched time or are still open then, without those inside an earlier one.
Marks outermost(const Search& search, const Marks& marks);

// A step for each mark.
std::vector<HostStep> steps_inside(const Search& search, const Marks& marks);

// The position from `first` to `last` at which a step most likely begins: at the longest pause, with a preference for a
// loader's start and a wait's end. It is never inside an operator or a model's call; `last` if there is no such place.
size_t likeliest_start(Actions actions, size_t first, size_t last, int64_t step_ns);

}  // namespace ridgeline
