#include "analyzer/timeline/step_row.h"

#include "analyzer/base/text.h"
#include "analyzer/reports/words/step_words.h"

namespace ridgeline {
namespace {

constexpr double kNarrowestStep = 14;

// Joins neighbours for as long as `may_join` says so.
template <class MayJoin>
void join_runs(std::vector<StepRun>& runs, const MayJoin& may_join) {
  size_t kept = 0;
  for (size_t i = 0; i < runs.size(); ++i) {
    kept > 0 && may_join(runs[kept - 1], runs[i]) ? runs[kept - 1].absorb(runs[i])
                                                  : static_cast<void>(runs[kept++] = runs[i]);
  }
  runs.resize(kept);
}

StepBox box_of(const StepRun& run, const Header& header) {
  using enum StepBox::Tone;
  const Step& own = run.step;
  const std::string phase =
      run.has_one_phase && own.phase() != Phase::loop ? phase_name_in_words(own.phase(), header) : "";
  const std::string length = format_duration(length_of(own.run));
  if (run.first_number == 0) return {own.run, between, {phase + ", " + length, phase}};
  const auto tone = run.has_one_phase && !own.is_steady() ? warm_up : run.first_number % 2 == 1 ? step : other_step;
  const std::string number = std::to_string(run.first_number);
  const std::string numbers =
      run.last_number > run.first_number ? fmt::format("Steps {} to {}", number, run.last_number) : "Step " + number;
  const std::string with_phase = phase.empty() ? numbers : numbers + ", " + phase;
  return {own.run,
          tone,
          {with_phase + ", " + length, with_phase, numbers, run.last_number > run.first_number ? phase : number}};
}

}  // namespace

std::vector<StepBox> step_boxes(const Timeline& timeline, const Viewport& view) {
  const StepIndex& index = timeline.outline().steps;
  std::vector<StepRun> runs = index.runs_in(timeline.trace(), index.main_process(), kUnknown, view.time);
  const auto is_narrow = [&](const StepRun& run) {
    return static_cast<double>(length_of(run.step.run)) < kNarrowestStep * view.ns_per_pixel();
  };
  join_runs(runs, [&](const StepRun& before, const StepRun& next) {
    return (before.count > 1 || is_narrow(before)) && is_narrow(next) && before.has_one_phase == next.has_one_phase &&
           (!next.has_one_phase || before.step.phase() == next.step.phase());
  });
  // Phases that take turns, as a server's do.
  join_runs(runs, [&](const StepRun& before, const StepRun& next) {
    return (!before.has_one_phase || is_narrow(before)) && is_narrow(next);
  });
  std::vector<StepBox> boxes;
  for (const StepRun& run : runs) boxes.push_back(box_of(run, timeline.trace().header()));
  return boxes;
}

std::string title_of(const Step& step, const Header& header) {
  if (step.is_step()) return fmt::format("Step {}", step.number);
  std::string title = phase_name_in_words(step.phase(), header);
  title[0] = static_cast<char>(std::toupper(title[0]));
  return title;
}

}  // namespace ridgeline
