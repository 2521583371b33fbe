#include "analyzer/steps/finders/marks.h"

#include <algorithm>

namespace ridgeline {

Marks marks_with(const Search& search, Cue cue) {
  Marks marks;
  std::ranges::copy_if(search.outline.cues, std::back_inserter(marks),
                       [&](const HostSlice* slice) { return slice->role->cue == cue; });
  return marks;
}

Marks outermost(const Search& search, const Marks& marks) {
  Marks kept;
  for (const HostSlice* mark : marks) {
    // One that never ended holds all the later ones.
    if (mark->end == kForever && (search.ends_run || mark != marks.back())) continue;
    const bool has_ended = mark->end <= search.time.from && mark->start < search.time.from;
    if (!has_ended && (kept.empty() || mark->end > kept.back()->end)) kept.push_back(mark);
  }
  return kept;
}

std::vector<HostStep> steps_inside(const Search& search, const Marks& marks) {
  std::vector<HostStep> steps;
  for (const HostSlice* mark : outermost(search, marks)) {
    const int64_t end_ns = mark->end <= search.time.to ? mark->end : kForever;
    // Marks overlap if they are on several threads, or if their times were rounded.
    const int64_t since_ns = steps.empty() ? search.time.from : steps.back().time.to;
    if (since_ns == kForever) break;
    steps.push_back({{std::max(mark->start, since_ns), end_ns}, value_or(mark->role->name_id, 0)});
  }
  return steps;
}

size_t likeliest_start(Actions actions, size_t first, size_t last, int64_t step_ns) {
  std::pair<int64_t, size_t> best{-1, last};
  const auto is_a_call = [](const Action& each) { return each.type == Action::Type::op; };
  const auto before = std::find_if(std::make_reverse_iterator(actions.begin() + static_cast<ptrdiff_t>(first)),
                                   actions.rend(), [](const Action& each) { return !each.is_inside; });
  uint64_t model = before != actions.rend() && is_a_call(*before) ? before->model : 0;
  for (size_t i = first; i <= last && i < actions.size(); ++i) {
    const Action& action = actions[i];
    if (action.is_inside) continue;
    const uint64_t own = is_a_call(action) ? action.model : 0;
    if (std::exchange(model, own) == own && own != 0 && i != last) continue;
    const int preference = action.type == Action::Type::loading                 ? 2
                           : i > 0 && actions[i - 1].type == Action::Type::wait ? 1
                                                                                : 0;
    const int64_t merit = action.pause_ns + preference * (step_ns / 2);
    if (merit > best.first) best = {merit, i};
  }
  return best.second;
}

}  // namespace ridgeline
