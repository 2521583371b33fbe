// The steps of each process, in bounded memory, for drawing them at any zoom.
#pragma once

#include <map>

#include "analyzer/steps/totals.h"
#include "analyzer/store/trace.h"

namespace ridgeline {

// A step or a stretch between steps. In a run of very many it is short neighbours, whose times and totals it covers.
struct StepRun {
  Step step;
  int64_t first_number = step.number;  // of the steps in it; 0 if there is none
  int64_t last_number = step.number;
  int64_t count = 1;
  bool has_one_phase = true;

  void absorb(const StepRun& next);
};

class StepIndex {
 public:
  // `most_runs` is for all processes together.
  explicit StepIndex(const Trace& trace, int64_t most_runs = 16'000);

  // The one whose steps `--steps` counts; kUnknown if no process works.
  [[nodiscard]] Id main_process() const { return main_process_; }
  // Of the main process.
  [[nodiscard]] int64_t step_count() const { return step_count_; }
  // About three usual steps, or else the time in which the GPU works; nothing if there is neither.
  [[nodiscard]] const std::optional<TimeRange>& usual_view() const { return usual_view_; }

  // Those whose share of the run overlaps the time, in order. They are single unless there are thousands. For an
  // unknown device it gives each step's first part.
  [[nodiscard]] std::vector<StepRun> runs_in(const Trace& trace, Id process, Id device, TimeRange time) const;
  // Of the main process.
  [[nodiscard]] std::optional<Step> step_at(const Trace& trace, int64_t time_ns) const;
  [[nodiscard]] std::optional<Step> step_numbered(const Trace& trace, int64_t number) const;

 private:
  void choose_usual_view(const Trace& trace, const Step& usual);
  void widen_usual_view(const Trace& trace, Id process, TimeRange of_main);

  std::map<std::pair<Id, Id>, std::vector<StepRun>> runs_;  // by process and device
  Id main_process_ = kUnknown;
  int64_t step_count_ = 0;
  std::optional<TimeRange> usual_view_;
};

const Step& nearest_to_median(const StepGroup& group);

// About how many events start in the time.
int64_t events_in(const std::vector<StepRun>& runs, TimeRange time);

}  // namespace ridgeline
