// Steps as stacked bars, for whatever draws them.
#pragma once

#include <span>

#include "analyzer/query/members.h"
#include "analyzer/steps/step.h"
#include "analyzer/table/report.h"

namespace ridgeline {

struct StepBar {
  std::string title;
  Ledger ledger;
  bool knows_causes;                       // of its idle time
  std::string warm_up;                     // its reason; empty for a steady step
  std::shared_ptr<const Members> members;  // those of its row
};

struct StepFigure : Figure {
  std::vector<StepBar> bars;
};

// From the bottom of a bar to its top.
struct StepPart {
  std::string name;
  const char* colour;
  int64_t ns;
};
std::vector<StepPart> parts_of(const StepBar& bar);

// The longest time that the chart has room for. Warm-up may be a thousand steps long, and is shrunk to fit.
int64_t top_of_step_chart(std::span<const StepBar> bars);

}  // namespace ridgeline
