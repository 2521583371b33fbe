// Which stream waited for which in an Nsight Systems export. It has that only if events were traced.
#pragma once

#include <optional>

#include "analyzer/sources/common/cuda_events.h"

namespace ridgeline {

class NsysWaits {
 public:
  explicit NsysWaits(const Database& database);

  // Nothing unless the call waited for an event of another stream.
  [[nodiscard]] std::optional<AwaitedStream> of_call(int64_t global_pid, int64_t correlation) const;

 private:
  std::vector<std::pair<std::pair<int64_t, int64_t>, AwaitedStream>> by_call_;  // sorted
};

}  // namespace ridgeline
