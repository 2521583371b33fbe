// What `diff` says of a comparison.
#pragma once

#include "analyzer/analysis/diff/comparison.h"
#include "analyzer/table/report.h"

namespace ridgeline {

// The real changes first.
Conclusion conclusion_of_comparison(const Comparison& changes);

// " in training on rank 1", as far as the comparison has others.
std::string where_in_words(const Comparison& changes, const ComparedPhase& phase);

std::string unmatched_in_words(const Comparison::Unmatched& unmatched);

}  // namespace ridgeline
