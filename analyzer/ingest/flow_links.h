// Links each point of a flow to the one before it.
#pragma once

#include <unordered_map>
#include <utility>

#include "analyzer/store/rows.h"

namespace ridgeline {

class FlowLinks {
 public:
  // For points in time order.
  void link(FlowRow& point) {
    auto previous = recent_.extract(point.key);
    if (!previous) previous = older_.extract(point.key);
    if (previous && point.step != FlowStep::start) {
      point.previous = previous.mapped().id;
      point.previous_lane = previous.mapped().lane;
      point.previous_lead = point.start - previous.mapped().start;
    }
    if (point.step != FlowStep::start && point.step != FlowStep::step) return;
    if (recent_.size() >= kFlowsPerGeneration) older_ = std::exchange(recent_, {});
    recent_[point.key] = {point.id, point.lane, point.start};
  }

 private:
  // Many writers never end a flow, so the oldest are forgotten.
  static constexpr size_t kFlowsPerGeneration = 250'000;

  struct Point {
    Id id;
    Id lane;
    int64_t start;
  };
  std::unordered_map<int64_t, Point> recent_;
  std::unordered_map<int64_t, Point> older_;
};

}  // namespace ridgeline
