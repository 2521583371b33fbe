// A run in which nothing repeats is one step, from its first launch or operator to its last.

#include <algorithm>

#include "analyzer/steps/finder.h"

namespace ridgeline {

StepFinder whole_run_finder() {
  const auto find = [](const Search& search) -> std::vector<HostStep> {
    const Actions actions = search.actions;
    auto first = std::ranges::find(actions, Action::Type::work, &Action::type);
    if (first == actions.end()) first = std::ranges::find(actions, Action::Type::op, &Action::type);
    if (first == actions.end()) return {};
    while (first != actions.begin() && first->is_inside) --first;
    return {{{first->from, end_of(actions, first->from)}}};
  };
  return {"none", Marking::none, find};
}

}  // namespace ridgeline
