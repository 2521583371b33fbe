// The row of steps and phases, as one view shows it.
#pragma once

#include "analyzer/timeline/timeline.h"
#include "analyzer/timeline/viewport.h"

namespace ridgeline {

// One step, the stretch between two, or neighbours that are too narrow to tell apart.
struct StepBox {
  enum class Tone { step, other_step, warm_up, between };

  TimeRange time;
  Tone tone;
  std::vector<std::string> labels;  // the longest first
};

std::vector<StepBox> step_boxes(const Timeline& timeline, const Viewport& view);

// "Step 12", or "Checkpoint"
std::string title_of(const Step& step, const Header& header);

}  // namespace ridgeline
