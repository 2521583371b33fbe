// A model's modules as a flame graph, for whatever draws them.
#pragma once

#include "analyzer/analysis/operators/modules.h"
#include "analyzer/table/report.h"

namespace ridgeline {

struct ModuleFigure : Figure {
  struct Box {
    std::string name;
    std::string path;
    int64_t depth;
    TimeRange ns;  // its place among all of the GPU's time
    std::shared_ptr<const Members> members;
  };
  std::vector<Box> boxes;  // each before those inside it
  int64_t gpu_ns = 0;
};

}  // namespace ridgeline
