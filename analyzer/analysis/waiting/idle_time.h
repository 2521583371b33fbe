// What the device waited for while it was idle.
#pragma once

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

}  // namespace ridgeline
