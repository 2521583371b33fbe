// The step of a server in which a launch was made, and the operators whose work only that step's name tells.
#pragma once

#include "analyzer/ingest/live_slices.h"
#include "analyzer/ingest/recent_map.h"
#include "analyzer/model/frameworks/framework.h"

namespace ridgeline {

class ServedSteps {
 public:
  ServedSteps(TraceWriter& writer, LiveSlices& slices) : writer_(writer), slices_(slices) {}

  struct Step {
    Id id = kUnknown;
    int64_t tokens = 0;
    Id lengths = kUnknown;  // as arguments for its attention
  };
  // The outermost among the scopes; one without an id if there is none.
  Step around(const std::vector<LiveSlices::Handle>& scopes);

  bool needs_lengths(Id operator_name);

 private:
  TraceWriter& writer_;
  LiveSlices& slices_;
  RecentMap<Id, std::optional<Step>> steps_by_name_{10'000};
  std::unordered_map<Id, bool> needs_lengths_;
};

}  // namespace ridgeline
