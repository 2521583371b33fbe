// Which operator and call each thread of an excerpt was in, at any time.
#pragma once

#include "analyzer/analysis/steps/excerpt.h"
#include "analyzer/analysis/waiting/host_samples.h"
#include "analyzer/steps/roles.h"

namespace ridgeline {

struct HostActivity {
  int64_t from = kUnknown;
  int64_t to = kForever;
  IdleCause cause = IdleCause::host_other;
  const SliceRow* outermost = nullptr;  // an operator or a loader, or else the call
  const SliceRow* innermost = nullptr;  // an operator or a call
  const SliceRow* innermost_operator = nullptr;
  bool is_backward = false;
};

class HostActivities {
 public:
  // It points into the excerpt.
  HostActivities(const Trace& trace, const Excerpt& excerpt, Roles& roles);

  const HostSamples samples;

  // An unknown thread stands for the process's first.
  void for_each(Id thread, TimeRange time, const std::function<void(const HostActivity&, TimeRange)>& visit) const;

 private:
  std::unordered_map<Id, std::vector<HostActivity>> by_thread_;
  Id first_thread_ = kUnknown;
};

}  // namespace ridgeline
