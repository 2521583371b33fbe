// What is drawn over a frame once the events in view have been read, which takes longer than the frame.
#pragma once

#include "analyzer/timeline/dependencies.h"
#include "analyzer/timeline/gaps.h"

namespace ridgeline {

struct Explanations {
  Viewport view;
  std::map<int64_t, GapPicture> gaps;  // by node
  std::vector<Arrow> waits;
  Marks critical_path;
  std::string about_path;  // why some or all of a wanted path is missing
};

// For these nodes, each of which covers one device.
Explanations explanations_of(Timeline& timeline, const std::vector<int64_t>& devices, const Viewport& view,
                             CriticalPath path);

}  // namespace ridgeline
