// An estimate of the host time that a profiler added. docs/steps.md gives the measurements behind it.
#pragma once

#include "analyzer/steps/events.h"

namespace ridgeline {

class RecordingCost {
 public:
  RecordingCost(const Events& events, const Header& header);

  // What it added to one step on a device, which is only the part that the device could not hide.
  [[nodiscard]] int64_t added_ns(const Events& events, const Step& step) const;
  // All that it added to the host's time in one step, outside loaders.
  [[nodiscard]] double host_ns(const Events& events, const Step& step) const;
  // The usual length of a kernel's launch call, which tells how fast the host is; 0 if there is none.
  [[nodiscard]] int64_t launch_ns() const { return launch_ns_; }

 private:
  // Of the first of these slices, which end with the step's.
  [[nodiscard]] double cost_ns(const Events& events, std::span<const HostSlice> slices, const Step& step) const;

  bool is_ours_;
  int64_t launch_ns_ = 0;
};

}  // namespace ridgeline
