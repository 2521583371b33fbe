// A step ends with the optimiser's step, or with the last of several optimisers that take turns.

#include <algorithm>
#include <map>

#include "analyzer/steps/finders/marks.h"
#include "analyzer/steps/thresholds.h"

namespace ridgeline {
namespace {

// Two optimisers of one class differ in the tensors that they update. The last operator is the same in the first step,
// which also makes the optimiser's state. It is 0 for a step that was skipped, because its gradients overflowed.
uint64_t identity_of(const Search& search, const HostSlice& mark) {
  const Events& events = search.outline.events;
  uint64_t sizes = 0;
  bool updates = false;
  int64_t ended_ns = kUnknown;
  for (const HostSlice& slice : events.slices_starting_in({mark.start, mark.end})) {
    updates = updates || (slice.role->cue == Cue::optimizer_step && slice.role->pass == Pass::optimizer);
    if (slice.track != mark.track || slice.role->cause != IdleCause::operators || slice.start < ended_ns) continue;
    ended_ns = slice.end;
    sizes = static_cast<uint64_t>(slice.role->label);
  }
  const std::span<const DeviceWork> work = events.work_launched_in({mark.start, mark.end});
  if (!updates) return 0;
  return combined_hash(mark.role->name_hash, combined_hash(sizes, work.empty() ? 0 : work.back().config));
}

// The fewest optimiser steps after which their order repeats; 1 if it never does.
size_t steps_in_a_round(const std::vector<uint64_t>& optimizers) {
  size_t best = 1;
  double best_share = 0;
  for (size_t period = 1; period <= threshold::kMostOptimizerStepsInARound && 2 * period <= optimizers.size();
       ++period) {
    size_t in_order = 0;
    for (size_t i = period; i < optimizers.size(); ++i)
      in_order += optimizers[i] == optimizers[i - period] || optimizers[i] == 0 || optimizers[i - period] == 0 ? 1 : 0;
    const double share = static_cast<double>(in_order) / static_cast<double>(optimizers.size() - period);
    // Where one optimiser steps ten times as often as another, most of its steps follow each other anyway.
    if (share >= threshold::kShareInOrder && 1 - share < (1 - best_share) / 4)
      std::tie(best, best_share) = std::pair(period, share);
  }
  return best;
}

// The one that steps least often, and of those the one that comes last; 0 if every step ends a round.
uint64_t closing_optimizer(const Search& search, const Marks& marks, const std::vector<uint64_t>& optimizers,
                           size_t period) {
  uint64_t& closing = search.memory.closing_optimizer;
  if (closing != 0 && (std::ranges::count(optimizers, closing) > 0 || marks.size() < 4)) return closing;
  // A short trace may hold one round, in which two optimisers step back to back.
  const auto is_followed_at_once = [&](size_t i) {
    return i + 1 < marks.size() && optimizers[i] != optimizers[i + 1] &&
           std::ranges::all_of(actions_in(search.actions, {marks[i]->end, marks[i + 1]->start}), &Action::trains);
  };
  if (period == 1) return closing = marks.size() == 2 && is_followed_at_once(0) ? optimizers[1] : 0;
  const size_t first = (optimizers.size() / period / 2) * period;
  const auto round = std::span(optimizers).subspan(first, std::min(period, optimizers.size() - first));
  std::tuple<ptrdiff_t, bool, ptrdiff_t> best{kForever, true, 0};
  for (size_t i = 0; i < round.size(); ++i) {
    const std::tuple merit(std::ranges::count(round, round[i]), is_followed_at_once(first + i),
                           -static_cast<ptrdiff_t>(i));
    if (merit < best) std::tie(best, closing) = std::pair(merit, round[i]);
  }
  return closing;
}

// All that happens from the end of one step to the end of the next.
struct Round {
  Round(const Search& search, int64_t since_ns, const HostSlice& closing)
      : mark(closing), actions(actions_in(search.actions, {since_ns, closing.end})) {
    const auto position = [&](const auto& is_wanted) {
      return static_cast<size_t>(std::ranges::find_if(actions, is_wanted) - actions.begin());
    };
    backward = position([&](const Action& each) { return each.is_backward || each.from >= mark.start; });
    // An evaluation that leaves gradients on says so only by its mode.
    const bool evaluates =
        position([](const Action& each) { return each.type == Action::Type::evaluation_mode; }) < backward;
    forward = position([&](const Action& each) { return each.model != 0 && each.has_gradients; });
    if (evaluates || forward > backward) forward = backward;
    for (size_t i = 0; i < backward; ++i) {
      if (actions[i].type == Action::Type::saving) after_saving = i + 1;
    }
  }

  const HostSlice& mark;
  Actions actions;
  size_t backward;  // where the first backward pass begins, or else the optimiser
  size_t forward;   // the step begins here at the latest
  size_t after_saving = 0;
};

// A step begins as many actions before its backward pass as is usual. Anything earlier is not its own.
int64_t start_of(const Round& round, size_t usual_actions, int64_t usual_ns, bool is_first) {
  const auto slack =
      static_cast<size_t>(share_of(static_cast<int64_t>(usual_actions), threshold::kShareOfVariation)) + 1;
  const size_t expected = std::min(round.backward - std::min(round.backward, usual_actions), round.forward);
  const size_t first = std::max(expected - std::min(expected, slack), round.after_saving);
  // The others also have the end of the step before them, such as reading its loss.
  const size_t last = std::max(first, std::min(expected + (is_first && expected == 0 ? 0 : slack), round.forward));
  const size_t start = likeliest_start(round.actions, first, last, usual_ns);
  return start < round.actions.size() ? std::min(round.actions[start].from, round.mark.start) : round.mark.start;
}

std::vector<HostStep> steps_up_to_optimizers(const Search& search) {
  Marks marks = outermost(search, marks_with(search, Cue::optimizer_step));
  std::erase_if(marks, [&](const HostSlice* mark) { return mark->end > search.time.to; });
  if (marks.empty()) return {};
  std::vector<uint64_t> optimizers;
  for (const HostSlice* mark : marks) optimizers.push_back(identity_of(search, *mark));
  // A skipped step keeps its place in the order.
  const size_t period = steps_in_a_round(optimizers);
  for (size_t i = period; i < optimizers.size(); ++i)
    optimizers[i] = optimizers[i] != 0 ? optimizers[i] : optimizers[i - period];
  for (size_t i = optimizers.size(); i-- > period;)
    optimizers[i - period] = optimizers[i - period] != 0 ? optimizers[i - period] : optimizers[i];
  const uint64_t closing = closing_optimizer(search, marks, optimizers, period);
  std::vector<Round> rounds;
  for (size_t i = 0; i < marks.size(); ++i) {
    if (closing == 0 || optimizers[i] == closing)
      rounds.emplace_back(search, rounds.empty() ? search.time.from : rounds.back().mark.end, *marks[i]);
  }
  std::vector<int64_t> counts;
  std::vector<int64_t> lengths;
  // The first round has the start-up in it.
  for (size_t i = rounds.size() > 1 ? 1 : 0; i < rounds.size(); ++i) {
    const Round& round = rounds[i];
    const bool is_alone = i == 0 && round.forward < round.backward;
    counts.push_back(static_cast<int64_t>(round.backward - (is_alone ? round.forward : 0)));
    if (i > 0) lengths.push_back(round.mark.end - rounds[i - 1].mark.end);
  }
  const auto usual_actions = static_cast<size_t>(lower_median(counts));
  const int64_t usual_ns = lower_median(lengths);
  std::vector<HostStep> steps;
  for (const Round& round : rounds) {
    steps.push_back(
        {.time = {std::max(start_of(round, usual_actions, usual_ns, steps.empty() && !search.follows_a_step),
                           search.time.from),
                  round.mark.end},
         .marker = round.mark.role->name_id,
         .phase = Phase::training});
  }
  return steps;
}

}  // namespace

StepFinder optimizer_finder() { return {"optimizer", Marking::end_of_step, steps_up_to_optimizers}; }

}  // namespace ridgeline
