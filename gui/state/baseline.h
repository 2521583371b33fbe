#pragma once

#include "analyzer/base/files.h"
#include "analyzer/store/tiles.h"

namespace ridgeline::gui {

// What the diff pane takes as BEFORE.
struct Baseline {
  fs::path file;  // empty for the open trace
  TimeRange time;
  int64_t step = 0;  // if it is one, by number
};

}  // namespace ridgeline::gui
