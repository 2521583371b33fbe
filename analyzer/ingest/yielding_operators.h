// Decides which library calls are operators of their own.
#pragma once

#include "analyzer/ingest/recent_map.h"
#include "analyzer/ingest/slice_stack.h"

namespace ridgeline {

class YieldingOperators {
 public:
  explicit YieldingOperators(TraceWriter& writer) : writer_(writer) {}

  // Whether `caller` takes in a call with this name.
  bool is_accounted_for(Id name, const LiveSlices::Slice& caller);

 private:
  struct CallInCaller {
    Id name;
    Id caller;
    Id arguments_of_caller;
    bool operator==(const CallInCaller&) const = default;
  };

  TraceWriter& writer_;
  RecentMap<CallInCaller, bool, KeyHash> answers_{100'000};
};

}  // namespace ridgeline
