// Names what a thread did in a stretch of time, from its operators and calls and from its samples.
#pragma once

#include "analyzer/analysis/steps/analysed_excerpt.h"

namespace ridgeline {

struct HostPart {
  const HostActivity* activity;
  const HostSample* sample;  // null if there is none; another thread's if this one waits for that
  Id track;                  // of the sample, or else the thread's
  int64_t ns;
  int64_t ns_of_activity;               // of which it is a part
  const HostSample* waiting = nullptr;  // the thread's own, if `sample` is another's
  int64_t from_ns = kUnknown;

  [[nodiscard]] bool waits_for_gil() const { return waiting != nullptr && waiting->is(ThreadState::gil); }

  // The user's function that runs outside every operator and call; empty if there is none.
  [[nodiscard]] std::string_view own_code() const {
    return sample != nullptr && activity->outermost == nullptr ? std::string_view(sample->function) : "";
  }
};

void for_each_host_part(const AnalysedExcerpt& events, Id thread, TimeRange time,
                        const std::function<void(const HostPart&)>& visit);

// The outermost operator, loader or call; empty if there is none. A node of the backward pass has its short name.
std::string_view operator_of(const HostActivity& activity, Roles& roles);

}  // namespace ridgeline
