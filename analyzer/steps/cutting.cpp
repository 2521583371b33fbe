#include "analyzer/steps/cutting.h"

#include <algorithm>

#include "analyzer/steps/pauses.h"
#include "analyzer/steps/thresholds.h"

namespace ridgeline {

std::vector<HostStep> Cutter::found_by(size_t finder, const Search& search) const {
  std::vector<HostStep> steps = step_finders().at(finder).find(search);
  for (HostStep& step : steps) {
    step.finder = static_cast<int64_t>(finder);
    step.stands_alone = step.stands_alone || options_.omits_gaps;
  }
  return steps;
}

// NOLINTBEGIN(misc-no-recursion): to a fixed depth
std::vector<HostStep> Cutter::found_in_gap(const Search& around, TimeRange gap, Search::Place place) {
  constexpr int kDeepest = 2;
  Actions actions = actions_in(around.actions, gap);
  // What is differentiated belongs to a training step, which may not have ended yet.
  bool evaluates = false;
  const auto trained = std::ranges::find_if(actions, [&](const Action& each) {
    evaluates = evaluates || each.type == Action::Type::evaluation_mode;
    const bool is_operator = each.type == Action::Type::op;
    return is_operator && trains_ && (each.is_backward || (each.model != 0 && each.has_gradients && !evaluates));
  });
  if (trained != actions.end()) gap.to = trained->from;
  actions = actions_in(actions, gap);
  const Search search{around.outline, gap, actions, place, memory_, options_.is_wanted, false, around.ends_run};
  for (size_t i = 0; i + 1 < step_finders().size() && depth_ < kDeepest && !actions.empty(); ++i) {
    if (step_finders()[i].needs_marks()) continue;
    std::vector<HostStep> steps = found_by(i, search);
    if (steps.empty()) continue;
    steps.back().time.to = std::min(steps.back().time.to, gap.to);
    ++depth_;
    steps = with_gaps_filled(search, steps, true);
    --depth_;
    return steps;
  }
  return {};
}

std::vector<HostStep> Cutter::with_gaps_filled(const Search& search, const std::vector<HostStep>& steps,
                                               bool fills_end) {
  const Marking marking = step_finders().at(steps[0].finder).marking;
  if (options_.is_wanted || marking == Marking::repetition || marking == Marking::none) return steps;
  const auto gap_before = [&](size_t i) -> TimeRange {
    const int64_t from_ns = i > 0 ? steps[i - 1].time.to : search.time.from;
    return {from_ns,
            i < steps.size() ? steps[i].time.from : std::min(search.time.to, std::max(from_ns, memory_.cut_call_ns))};
  };
  std::vector<int64_t> in_gaps;
  std::vector<int64_t> in_steps;
  for (size_t i = 0; i <= steps.size(); ++i) {
    in_gaps.push_back(std::ssize(actions_in(search.actions, gap_before(i))));
    if (i < steps.size()) in_steps.push_back(std::ssize(actions_in(search.actions, steps[i].time)));
  }
  // What many steps do before their own part is theirs too, such as acting in reinforcement learning.
  const int64_t usual_step = lower_median(in_steps);
  const int64_t usual_gap = quantile_of({in_gaps.begin() + 1, in_gaps.end() - 1}, 2.0 / 3);
  const int64_t most_usual =
      usual_gap + std::min(usual_step, share_of(usual_step, threshold::kShareOfVariation) / 2 + 2);
  std::vector<HostStep> all;
  for (size_t i = 0; i <= steps.size(); ++i) {
    const bool is_first = i == 0 && search.place != Search::Place::between_steps && !search.follows_a_step;
    // Before a loop that does not train, a model is only being warmed up.
    if (in_gaps[i] > most_usual && (i < steps.size() || fills_end) && (!is_first || trains_)) {
      const Search::Place place = is_first ? Search::Place::before_steps : Search::Place::between_steps;
      std::ranges::copy(found_in_gap(search, gap_before(i), place), std::back_inserter(all));
    }
    if (i < steps.size()) all.push_back(steps[i]);
  }
  return all;
}
// NOLINTEND(misc-no-recursion)

Cut Cutter::cut(const HostOutline& outline, TimeRange time, bool has_steps, bool ends_run) {
  const std::vector<StepFinder>& finders = step_finders();
  const auto has_cue = [&](Cue cue) {
    return std::ranges::any_of(outline.cues, [&](const HostSlice* slice) { return slice->role->cue == cue; });
  };
  const bool follows_a_step = has_steps || (has_cue(Cue::after_optimizer) && !options_.is_wanted);
  Search search{outline,        time,    outline.actions, Search::Place::whole, memory_, options_.is_wanted,
                follows_a_step, ends_run};
  trains_ = trains_ || std::ranges::any_of(outline.actions, &Action::is_backward);
  Cut cut;
  const size_t tried = options_.is_wanted ? 1 : finders.size() - 1;
  for (size_t i = 0; i < tried && cut.steps.empty() && (finders[i].needs_marks() || !has_marks_); ++i) {
    cut.steps = found_by(i, search);
    cut.is_by_marks = !cut.steps.empty() && finders[i].needs_marks();
  }
  has_marks_ = has_marks_ || cut.is_by_marks;
  if (!cut.steps.empty() && cut.steps.back().time.to == kForever) {
    search.time.to = cut.open_since_ns = cut.steps.back().time.from;
    cut.steps.pop_back();
  }
  if (!cut.steps.empty()) {
    cut.steps = with_gaps_filled(search, cut.steps, ends_run);
  } else if (has_marks_ && !options_.is_wanted) {
    cut.steps =
        found_in_gap(search, search.time, has_steps ? Search::Place::between_steps : Search::Place::before_steps);
  }
  if (cut.steps.empty() && ends_run && !has_steps && !options_.is_wanted && !has_cue(Cue::resumed)) {
    cut.steps = found_by(finders.size() - 1, search);
    for (HostStep& step : cut.steps) step.since_ns = step.time.from;
    return cut;
  }
  set_pauses_apart(search, cut.steps);
  return cut;
}

}  // namespace ridgeline
