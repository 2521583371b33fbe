// What the critical path of a step consists of, and what a step would take if parts of it were faster.
#pragma once

#include "analyzer/analysis/roofline/roofline.h"
#include "analyzer/analysis/steps/steps.h"
#include "analyzer/base/pattern.h"
#include "analyzer/query/members.h"

namespace ridgeline {

struct SpeedUp {
  Pattern pattern;
  double factor;
};

enum class CriticalKind { kernel, copy, communication, host_operator, function, host, latency, gap };
inline constexpr std::array kCriticalKindNames{"kernel",   "copy", "communication", "host_operator",
                                               "function", "host", "latency",       "gap"};

struct CriticalTime {
  struct Part {
    CriticalKind kind;
    std::string name;  // empty for the last three kinds
    double ns = 0;
    Members members;
  };

  // All are for the mean step.
  std::vector<Part> parts;  // the longest first
  double measured_ns = 0;
  double replayed_ns = 0;
  double predicted_ns = 0;
  std::vector<bool> was_matched;  // for each speed-up
  bool is_sampled = false;

  [[nodiscard]] bool is_trusted() const;
};

// For the main steps, which there must be. The first speed-up that matches something counts.
CriticalTime critical_time_of(const ProcessSteps& run, const Roofline& roofline, const std::vector<SpeedUp>& speed_ups);

}  // namespace ridgeline
