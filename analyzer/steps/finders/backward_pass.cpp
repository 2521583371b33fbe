// A program that updates its weights itself has no optimiser, and a step for each backward pass.

#include "analyzer/steps/finders/calls.h"

namespace ridgeline {
namespace {

// Each from the forward pass that it differentiates, if modules show where that begins.
std::vector<ModelCall> backward_passes(Actions actions) {
  std::vector<ModelCall> passes;
  size_t forward = actions.size();
  bool is_in_a_pass = false;
  for (size_t i = 0; i < actions.size(); ++i) {
    const Action& action = actions[i];
    if (action.type == Action::Type::op) {
      if (action.is_backward && !is_in_a_pass)
        passes.push_back({std::min(i, std::exchange(forward, actions.size())), i, {.phase = Phase::training}});
      is_in_a_pass = action.is_backward;
      if (action.model != 0 && action.has_gradients) forward = std::min(forward, i);
    }
    if (is_in_a_pass && (action.is_backward || action.is_inside)) passes.back().end = i + 1;
  }
  return passes;
}

}  // namespace

StepFinder backward_pass_finder() {
  const auto find = [](const Search& search) {
    const Actions actions = search.actions;
    const std::vector<ModelCall> passes = backward_passes(actions);
    if (passes.size() < 2) return std::vector<HostStep>();
    return steps_around(actions, joined_if_alternating(actions, passes));
  };
  return {"backward", Marking::backward_pass, find};
}

}  // namespace ridgeline
