// Finds where a thread did nothing until another thread, or the device, let it go on.
#pragma once

#include "analyzer/analysis/steps/analysed_excerpt.h"

namespace ridgeline {

struct Handoff {
  Id thread = kUnknown;
  int64_t asleep_ns = 0;  // later than `woken_ns` if it sleeps into the next step
  int64_t woken_ns = 0;
  Id waker = kUnknown;            // a thread
  const WorkRow* work = nullptr;  // or else this
};

// Among the threads that launch the step's work, of which the first launches most.
std::vector<Handoff> handoffs_in(const Step& step, const AnalysedExcerpt& events, const std::vector<Id>& threads,
                                 const std::vector<const WorkRow*>& work, bool repeats);

}  // namespace ridgeline
