// What lies under the pointer.
#pragma once

#include <variant>

#include "analyzer/timeline/model_rows.h"

namespace ridgeline {

struct Spot {
  int64_t node = kUnknown;
  Id lane = kUnknown;       // in a track's row
  ModelLevel level;         // in a model's row
  bool is_on_idle = false;  // in a device's row: above the bar of its busy time
  int64_t time_ns = 0;
  Viewport view;
};

struct PickedGap {
  int64_t node;
  TimeRange time;
  int64_t at_ns;
};

struct PickedPart {
  int64_t node;
  ModelPart part;
};

using Picked = std::variant<EventRef, Step, PickedGap, PickedPart>;

std::optional<Picked> picked_at(Timeline& timeline, const Spot& spot);
TimeRange time_of(const Picked& picked);

}  // namespace ridgeline
