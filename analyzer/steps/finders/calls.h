// What the finders that go by the calls of a model share.
#pragma once

#include "analyzer/steps/finder.h"

namespace ridgeline {

// Positions among the searched actions.
struct ModelCall {
  size_t first;
  size_t end;
  HostStep step;  // all but its time
};

// The calls of the outermost module that does most, in order.
std::vector<ModelCall> calls_of_main_module(Actions actions);
// A trace may begin or end in the middle of a call.
void drop_calls_cut_short(const Search& search, std::vector<ModelCall>& calls);

// Joins calls that make one step together, such as the two of a guided sampler.
std::vector<ModelCall> joined_if_alternating(Actions actions, const std::vector<ModelCall>& calls);

// A step for each call, with what usually comes just before and after one.
std::vector<HostStep> steps_around(Actions actions, const std::vector<ModelCall>& calls);

bool hold_most_of(Actions actions, const std::vector<HostStep>& steps);

}  // namespace ridgeline
