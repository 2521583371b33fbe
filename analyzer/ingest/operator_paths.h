// Gives GPU work the path of operators around its launch. Which of them owns the work is decided when reporting.
#pragma once

#include "analyzer/ingest/served_steps.h"

namespace ridgeline {

class OperatorPaths {
 public:
  OperatorPaths(TraceWriter& writer, LiveSlices& slices, ServedSteps& served)
      : writer_(writer), slices_(slices), served_(served) {}

  // `scopes` are outermost first, and hold `innermost`.
  Id path_of(const std::vector<LiveSlices::Handle>& scopes, LiveSlices::Handle innermost, const WorkRow& work);

  // Whether a level of a captured path has this name. False for an unknown path.
  bool has_name(Id captured_path, Id name);
  // The captured path as it is in the step among these scopes.
  Id replayed(Id captured_path, const std::vector<LiveSlices::Handle>& scopes);

 private:
  // Innermost first.
  const std::vector<Id>& names_on(Id captured_path);
  Id sizing_arguments(Id arguments);

  TraceWriter& writer_;
  LiveSlices& slices_;
  ServedSteps& served_;
  std::unordered_map<Id, Id> sizing_arguments_;
  std::unordered_map<Id, std::vector<Id>> names_by_captured_path_;
};

}  // namespace ridgeline
