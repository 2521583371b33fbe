// Steps as stacked bars, for whatever draws them.
#pragma once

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

}  // namespace ridgeline
