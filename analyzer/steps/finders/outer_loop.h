// Finds a loop whose turns differ, such as a solver's time steps around a loop that runs until it converges.
#pragma once

#include "analyzer/steps/finders/repeats.h"

namespace ridgeline {

// Where each turn begins, and then where the last one ends. Empty if the `exact` repeats are the better steps.
std::vector<size_t> turns_of_outer_loop(std::span<const Symbol> symbols, const std::vector<Repeat>& exact);

}  // namespace ridgeline
