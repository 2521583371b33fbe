// Each call of the outermost module is a step.

#include <algorithm>

#include "analyzer/steps/finders/calls.h"

namespace ridgeline {
namespace {

// A call that a graph captures runs nothing, and the eager calls before the replays only prepare the capture.
void drop_preparations(Actions actions, std::vector<ModelCall>& calls) {
  const auto launches = [&](const ModelCall& call) {
    return std::ranges::count(actions.subspan(call.first, call.end - call.first), Action::Type::work, &Action::type) >
           0;
  };
  const auto is_replay = [&](const ModelCall& call) { return actions[call.first].type == Action::Type::work; };
  if (2 * std::ranges::count_if(calls, is_replay) <= std::ssize(calls)) return;
  calls.erase(calls.begin(), std::ranges::find_if(calls, is_replay));
  std::erase_if(calls, std::not_fn(launches));
}

}  // namespace

StepFinder forward_call_finder() {
  const auto find = [](const Search& search) {
    if (!search.outline.has_models) return std::vector<HostStep>();
    const Actions actions = search.actions;
    std::vector<ModelCall> calls = calls_of_main_module(actions);
    drop_preparations(actions, calls);
    drop_calls_cut_short(search, calls);
    std::vector<HostStep> steps = steps_around(actions, joined_if_alternating(actions, calls));
    if (search.place == Search::Place::whole && (steps.size() < 2 || !hold_most_of(actions, steps))) steps.clear();
    return steps;
  };
  return {"forward", Marking::call, find};
}

}  // namespace ridgeline
