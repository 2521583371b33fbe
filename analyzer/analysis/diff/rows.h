// Compares the operators or kernels of paired steps.
#pragma once

#include "analyzer/analysis/diff/comparison.h"

namespace ridgeline {

// About `most` steps of each side, evenly spread and still matched, and the weight of each of their matches.
struct RowSteps {
  RowSteps(const Pairing& pairing, size_t most);

  ChosenSteps before;
  ChosenSteps after;
  std::vector<double> weights;
};

std::vector<Comparison::Pair> pairs_of(const ComparedPhase& phase, const std::vector<double>& weights, bool per_step);

// Gives them short names, and puts the real changes first.
void finish_pairs(std::vector<Comparison::Pair>& pairs);

}  // namespace ridgeline
