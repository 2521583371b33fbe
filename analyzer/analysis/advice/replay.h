// A step as a host that feeds one queue. Playing it with some times changed says what a fix would save.
#pragma once

#include "analyzer/analysis/steps/analysed_excerpt.h"

namespace ridgeline {

struct Replay {
  // The host's work up to a launch or a wait, and that launch or wait.
  struct Segment {
    // These four are host time, without what recording added.
    double dispatch_ns = 0;  // operators and launch calls
    double other_ns = 0;
    double loading_ns = 0;
    double allocation_ns = 0;

    const WorkRow* work = nullptr;
    double device_ns = 0;             // without what other work covers
    double gap_ns = 0;                // on the device before it, even when it is queued
    const SliceRow* drain = nullptr;  // a call that returns only once the queue is empty
  };

  std::vector<Segment> segments;
  double latency_ns = 0;  // from the start of a launch to that of its work, on an idle device
  bool repeats = true;    // so that its last work can overlap with the next step's start

  [[nodiscard]] double step_ns() const;
};

Replay replay_of(const Trace& trace, const Step& step, const AnalysedExcerpt& events, bool repeats);

}  // namespace ridgeline
