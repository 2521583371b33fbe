#include "analyzer/steps/pauses.h"

#include <algorithm>
#include <map>

#include "analyzer/steps/finders/marks.h"
#include "analyzer/steps/thresholds.h"

namespace ridgeline {
namespace {

using Series = std::tuple<int64_t, uint64_t, Phase>;

Series series_of(const HostStep& step) { return {step.finder, step.model, step.phase}; }

// The time between the end of one step and the first thing that is surely the next one's.
struct Gap {
  int64_t from_ns;
  // A wait for the loader or for a compiler is the step's own, however long.
  int64_t own_from_ns;
  bool is_interrupted = false;  // by a checkpoint, or by a gap in the recording
  int64_t resumed_ns = kUnknown;
};

// What is usual for the steps of one series.
struct Habits {
  std::vector<int64_t> lengths;
  std::vector<int64_t> gaps;
  bool trains = false;
  int64_t length_ns = 0;
  int64_t gap_ns = 0;
  bool waits_for_requests = false;
  bool pauses_rarely = false;

  [[nodiscard]] bool is_long(int64_t own_gap_ns) const {
    return own_gap_ns - gap_ns >
           std::max(threshold::kStepsInAPause * (length_ns + gap_ns), threshold::kShortestPauseNs);
  }

  void settle() {
    constexpr size_t kFewestRequests = 8;
    length_ns = lower_median(lengths);
    gap_ns = lower_median(gaps);
    waits_for_requests = !trains && gaps.size() >= kFewestRequests &&
                         gap_ns > share_of(length_ns, threshold::kShareOfAWait) &&
                         quantile_of(gaps, 0.75) > threshold::kSpreadOfWaits * quantile_of(gaps, 0.25);
    if (waits_for_requests) gap_ns = 0;
    // A stall that keeps coming is part of the loop.
    pauses_rarely = std::ranges::count_if(gaps, [&](int64_t each) { return is_long(each); }) <=
                    std::max<int64_t>(2, share_of(std::ssize(gaps), threshold::kShareOfStepsWithPauses));
  }
};

// A step keeps the side of a checkpoint on which most of it lies.
void cut_off_saving(Actions actions, HostStep& step) {
  const Actions own = actions_in(actions, step.time);
  for (auto each = own.begin(); each != own.end(); ++each) {
    if (each->type != Action::Type::saving) continue;
    if (each - own.begin() < own.end() - each - 1) {
      step.time.from = std::min(each->to, step.time.to);
    } else if (each != own.begin()) {
      step.time.to = each->from;
      return;
    }
  }
}

// A program that saves in most steps is writing its results.
bool has_checkpoints(Actions actions, const std::vector<HostStep>& steps) {
  std::set<ptrdiff_t> saving_steps;
  for (const Action& action : actions) {
    if (action.type == Action::Type::saving)
      saving_steps.insert(
          std::ranges::upper_bound(steps, action.from, {}, [](const HostStep& each) { return each.time.from; }) -
          steps.begin());
  }
  return !saving_steps.empty() && saving_steps.size() <= std::max<size_t>(2, steps.size() / 2);
}

Gap gap_before(const Search& search, const Marks& resumptions, bool saves, int64_t from_ns, HostStep& step) {
  Gap gap{from_ns, kForever};
  // What happened while recording was paused is unknown.
  const auto later = std::ranges::lower_bound(resumptions, step.time.to, {}, &HostSlice::start);
  if (later != resumptions.begin() && (*(later - 1))->start >= from_ns) {
    gap.is_interrupted = true;
    gap.resumed_ns = (*(later - 1))->start;
    step.time.from = std::max(step.time.from, gap.resumed_ns);
  }
  for (const Action& action : actions_in(search.actions, {std::max(from_ns, gap.resumed_ns), step.time.from})) {
    if (action.type == Action::Type::saving && saves) gap = {from_ns, kForever, true, action.to};
    if (action.type == Action::Type::loading || action.type == Action::Type::compiling)
      gap.own_from_ns = std::min(gap.own_from_ns, action.from);
  }
  gap.own_from_ns = std::min(gap.own_from_ns, step.time.from);
  return gap;
}

}  // namespace

void set_pauses_apart(const Search& search, std::vector<HostStep>& steps) {
  const Marks resumptions = marks_with(search, Cue::resumed);
  const bool saves = has_checkpoints(search.actions, steps);
  const bool trains = std::ranges::any_of(search.actions, &Action::trains);
  std::vector<Gap> gaps;
  std::map<Series, Habits> habits;
  const auto follows_its_like = [&](size_t i) { return i > 0 && series_of(steps[i - 1]) == series_of(steps[i]); };
  for (size_t i = 0; i < steps.size(); ++i) {
    HostStep& step = steps[i];
    if (saves) cut_off_saving(search.actions, step);
    const Gap& gap = gaps.emplace_back(
        gap_before(search, resumptions, saves, i > 0 ? steps[i - 1].time.to : search.time.from, step));
    Habits& own = habits[series_of(step)];
    own.trains = trains;
    own.lengths.push_back(step.time.to - gap.own_from_ns);
    if (follows_its_like(i) && !gap.is_interrupted) own.gaps.push_back(gap.own_from_ns - gap.from_ns);
  }
  for (auto& [series, own] : habits) own.settle();

  for (size_t i = 0; i < steps.size(); ++i) {
    HostStep& step = steps[i];
    const Gap& gap = gaps[i];
    const Habits& usual = habits.at(series_of(step));
    const int64_t length_ns = gap.own_from_ns - gap.from_ns;
    // Going from one kind of step to another is neither's.
    const bool changes = i > 0 && !follows_its_like(i) && length_ns - usual.gap_ns > usual.length_ns;
    const bool is_pause =
        gap.is_interrupted || changes || usual.waits_for_requests || (usual.pauses_rarely && usual.is_long(length_ns));
    const bool is_first = i == 0 && !search.follows_a_step;
    step.since_ns = is_first || step.stands_alone ? step.time.from
                    : is_pause ? std::max({gap.from_ns, gap.resumed_ns, gap.own_from_ns - usual.gap_ns})
                               : gap.from_ns;
    step.since_ns = std::min(step.since_ns, step.time.from);
  }
}

}  // namespace ridgeline
