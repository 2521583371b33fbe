#include "analyzer/timeline/step_index.h"

#include "analyzer/analysis/steps/steps.h"
#include "analyzer/steps/stored_events.h"

namespace ridgeline {
namespace {

constexpr int64_t kMostStepsRead = 4000;
constexpr int64_t kStepsInUsualView = 3;
constexpr int64_t kNeighboursTried = 8;

bool belongs_to(const Step& step, Id device) { return known(device) ? step.device == device : step.part == 0; }

}  // namespace

const Step& nearest_to_median(const StepGroup& group) {
  const auto distance = [&](const WeightedStep& each) {
    return std::abs(each.step.ledger.span_ns() - group.median_ns);
  };
  return group.sample.empty() ? group.last : std::ranges::min_element(group.sample, {}, distance)->step;
}

void StepRun::absorb(const StepRun& next) {
  has_one_phase = has_one_phase && next.has_one_phase && next.step.phase() == step.phase();
  if (first_number == 0) first_number = next.first_number;
  last_number = std::max(last_number, next.last_number);
  count += next.count;
  step.run.to = next.step.run.to;
  step.time.to = next.step.time.to;
  step.ledger.add(next.step.ledger);
  accumulate(step.events, next.step.events);
}

StepIndex::StepIndex(const Trace& trace, int64_t most_runs) {
  const Selection all(trace, {});
  const std::vector<Id> processes = working_processes(trace.header());
  for (const Id process : processes) {
    const ProcessSteps steps(all, process, {});
    const int64_t room = std::max<int64_t>(most_runs / std::ssize(processes), 2);
    // Steps that `prof-run --step` names are not the stored ones, so they cannot be read again in part.
    const bool keeps_all = steps.totals().rows <= room || !trace.header().step_range.empty();
    const int64_t longest_run_ns = keeps_all ? -1 : all.wall_ns() / (room / 2);
    for (ProcessSteps::Cursor cursor(steps); const Step* step = cursor.next();) {
      const auto add_to = [&](std::vector<StepRun>& runs) {
        const bool fits = !runs.empty() && step->run.to - runs.back().step.run.from <= longest_run_ns;
        fits ? runs.back().absorb({*step}) : runs.push_back({*step});
      };
      if (step->part == 0) add_to(runs_[{process, kUnknown}]);
      if (known(step->device)) add_to(runs_[{process, step->device}]);
    }
    if (process != processes[0] || !runs_.contains({process, kUnknown})) continue;
    main_process_ = process;
    step_count_ = steps.totals().steps;
    if (steps.main() != nullptr) choose_usual_view(trace, nearest_to_median(*steps.main()));
  }
  if (const std::optional<TimeRange> of_main = usual_view_) {
    for (const Id process : processes) widen_usual_view(trace, process, *of_main);
  }
}

// Of the neighbours in a row that include this step, those most like it.
void StepIndex::choose_usual_view(const Trace& trace, const Step& usual) {
  const int64_t reach_ns = std::min(length_of(usual.run), kLargestTimeNs / kNeighboursTried) * kNeighboursTried;
  const std::vector<StepRun> near =
      runs_in(trace, main_process_, kUnknown, {usual.run.from - reach_ns, usual.run.to + reach_ns});
  usual_view_ = usual.run;
  double least = std::numeric_limits<double>::infinity();
  for (auto first = near.begin(); near.end() - first >= kStepsInUsualView; ++first) {
    const std::span<const StepRun> row(first, kStepsInUsualView);
    const auto is_alike = [&](const StepRun& each) {
      return each.step.is_steady() && each.step.activity == usual.activity;
    };
    double difference = 0;
    for (const StepRun& each : row)
      difference += static_cast<double>(std::abs(length_of(each.step.run) - length_of(usual.run)));
    if (!std::ranges::all_of(row, is_alike) || difference >= least) continue;
    least = difference;
    usual_view_ = {row.front().step.run.from, row.back().step.run.to};
  }
}

// Other ranks begin and end the same steps a little earlier or later.
void StepIndex::widen_usual_view(const Trace& trace, Id process, TimeRange of_main) {
  for (const StepRun& run : runs_in(trace, process, kUnknown, of_main)) {
    if (run.step.is_step() && 2 * length_of(intersection(run.step.run, of_main)) > length_of(run.step.run))
      usual_view_ = {std::min(usual_view_->from, run.step.run.from), std::max(usual_view_->to, run.step.run.to)};
  }
}

std::vector<StepRun> StepIndex::runs_in(const Trace& trace, Id process, Id device, TimeRange time) const {
  const auto found = runs_.find({process, device});
  if (found == runs_.end()) return {};
  const auto first =
      std::ranges::upper_bound(found->second, time.from, {}, [](const StepRun& each) { return each.step.run.to; });
  const auto end = std::ranges::lower_bound(first, found->second.end(), time.to, {},
                                            [](const StepRun& each) { return each.step.run.from; });
  double steps = 0;
  for (auto each = first; each != end; ++each) {
    steps += static_cast<double>(each->count) * static_cast<double>(length_of(intersection(each->step.run, time)) + 1) /
             static_cast<double>(length_of(each->step.run) + 1);
  }
  const bool are_single = std::all_of(first, end, [](const StepRun& each) { return each.count == 1; });
  if (are_single || steps > kMostStepsRead) return {first, end};
  std::vector<StepRun> singles;
  for (StepCursor cursor(trace.database(), trace.header(), process, 0, time.from); const Step* step = cursor.next();) {
    if (step->run.from >= time.to) break;
    if (step->run.to > time.from && belongs_to(*step, device)) singles.push_back({*step});
  }
  return singles;
}

std::optional<Step> StepIndex::step_at(const Trace& trace, int64_t time_ns) const {
  const std::vector<StepRun> runs = runs_in(trace, main_process_, kUnknown, {time_ns, time_ns + 1});
  return runs.empty() ? std::nullopt : std::optional(runs[0].step);
}

std::optional<Step> StepIndex::step_numbered(const Trace& trace, int64_t number) const {
  if (number < 1 || number > step_count_) return std::nullopt;
  const std::vector<StepRun>& runs = runs_.at({main_process_, kUnknown});
  const auto holder = std::ranges::find_if(runs, [&](const StepRun& each) { return each.last_number >= number; });
  if (holder == runs.end()) return std::nullopt;
  if (holder->count == 1) return holder->step;
  for (StepCursor cursor(trace.database(), trace.header(), main_process_, number); const Step* step = cursor.next();) {
    if (step->number == number) return *step;
  }
  return std::nullopt;
}

int64_t events_in(const std::vector<StepRun>& runs, TimeRange time) {
  double events = 0;
  for (const StepRun& each : runs) {
    events += static_cast<double>(each.step.events) *
              static_cast<double>(length_of(intersection(each.step.run, time))) /
              static_cast<double>(length_of(each.step.run) + 1);
  }
  return std::llround(std::min(events, 1e18));
}

}  // namespace ridgeline
