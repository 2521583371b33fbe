#include "analyzer/export/folded.h"

#include <fmt/format.h>

#include <cmath>

#include "analyzer/base/text.h"

namespace ridgeline {

std::string folded_text_of(const TimeStacks& stacks) {
  std::string text;
  for (const auto& [root, by_frames] : {std::pair("gpu", &stacks.gpu_ns), std::pair("idle", &stacks.idle_ns)}) {
    for (const auto& [frames, ns] : *by_frames) {
      if (std::llround(ns) <= 0) continue;
      text += root;
      for (std::string frame : frames) {
        // The format has no escapes.
        std::ranges::replace(frame, ';', ',');
        text += ';' + printable(frame);
      }
      text += fmt::format(" {}\n", std::llround(ns));
    }
  }
  return text;
}

}  // namespace ridgeline
