// Steps are the ranges that a framework's own profiler puts around each.

#include <algorithm>

#include "analyzer/model/frameworks/registry.h"
#include "analyzer/steps/finders/marks.h"

namespace ridgeline {

StepFinder profiler_step_finder() {
  const auto find = [](const Search& search) {
    const Marks marks = marks_with(search, Cue::step);
    std::vector<HostStep> steps = steps_inside(search, marks);
    for (HostStep& step : steps) step.stands_alone = means(marks[0]->role->name, Meaning::request);
    const auto has = [&](const HostStep& step, Action::Type type) {
      return std::ranges::count(actions_in(search.actions, step.time), type, &Action::type) > 0;
    };
    // The profiler opens one more just before it stops.
    if (search.ends_run && steps.size() > 1) {
      const Action::Type substance = has(steps[0], Action::Type::work) ? Action::Type::work : Action::Type::op;
      if (has(steps[0], substance) && !has(steps.back(), substance)) steps.pop_back();
    }
    return steps;
  };
  return {"profiler_step", Marking::whole_step, find};
}

}  // namespace ridgeline
