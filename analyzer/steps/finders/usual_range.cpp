// Steps are the program's own ranges with a name such as "step" or "iteration 7".

#include <map>

#include "analyzer/model/frameworks/registry.h"
#include "analyzer/steps/finders/marks.h"
#include "analyzer/steps/thresholds.h"

namespace ridgeline {
namespace {

// People also call the optimiser's part of a step "step".
bool hold_most_of_the_work(const Search& search, const std::vector<HostStep>& steps) {
  std::vector<int64_t> inside;
  std::vector<int64_t> between;
  for (size_t i = 1; i < steps.size(); ++i) {
    inside.push_back(std::ssize(actions_in(search.actions, steps[i - 1].time)));
    between.push_back(std::ssize(actions_in(search.actions, {steps[i - 1].time.to, steps[i].time.from})));
  }
  const int64_t usual = lower_median(inside);
  return !inside.empty() && usual >= share_of(usual + lower_median(between), threshold::kShareInsideRange);
}

std::vector<HostStep> steps_of_usual_ranges(const Search& search) {
  std::map<std::string_view, Marks> by_name;
  for (const HostSlice* mark : marks_with(search, Cue::usual_step_name))
    by_name[without_number(mark->role->name)].push_back(mark);
  std::vector<HostStep> outermost_steps;
  for (const auto& [name, marks] : by_name) {
    std::vector<HostStep> steps = steps_inside(search, marks);
    if ((outermost_steps.empty() || steps.size() < outermost_steps.size()) && hold_most_of_the_work(search, steps))
      outermost_steps = std::move(steps);
  }
  return outermost_steps;
}

}  // namespace

StepFinder usual_range_finder() { return {"range", Marking::whole_step, steps_of_usual_ranges}; }

}  // namespace ridgeline
