// What the device waited for while it was idle.
#pragma once

#include "analyzer/analysis/steps/analysed_excerpt.h"
#include "analyzer/analysis/steps/steps.h"
#include "analyzer/query/members.h"

namespace ridgeline {

struct IdleReason {
  IdleCause cause = IdleCause::host_other;
  // What is unknown is empty.
  std::string state;
  std::string thread;
  std::string operator_name;
  std::string function;
  Site site;         // with most of the time
  std::string leaf;  // likewise
  double ns = 0;     // for each step, or for all of a phase without steps
  Members members;
  // Where its longest part is seen: on a thread, or on a track of samples.
  Id track = kUnknown;
  int64_t seen_at_ns = kUnknown;

  [[nodiscard]] bool is_named() const { return !operator_name.empty() || !function.empty() || !leaf.empty(); }
};

struct IdleTime {
  std::vector<IdleReason> reasons;  // the longest first
  double ns = 0;
  double named_ns = 0;
  bool is_sampled = false;  // a few steps stood for all
};

// Of the main steps, or without any, of the selected stretches.
IdleTime idle_time_of(const ProcessSteps& run);

// Of one device, in a part of the excerpt's time.
IdleTime idle_time_in(const Trace& trace, const AnalysedExcerpt& events, Id device, TimeRange time);

}  // namespace ridgeline
