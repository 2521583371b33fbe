// Turns one process's events into stored steps as they come, a window at a time.
#pragma once

#include "analyzer/steps/classes.h"
#include "analyzer/steps/cutting.h"
#include "analyzer/steps/stored_steps.h"

namespace ridgeline {

// A window has this many events, and grows up to four times that until it holds a few steps.
inline constexpr size_t kEventsPerWindow = 250'000;

struct StepDatabases {
  const Database& events;  // has the names
  const Database& steps;
};

class ProcessStepBuilder {
 public:
  ProcessStepBuilder(const Header& header, Id process, CutOptions options = {},
                     size_t events_per_window = kEventsPerWindow);

  // Roughly in the order of their starts.
  void add(const SliceRow& row);
  void add(const WorkRow& row);
  void end_slice(Id id, int64_t time_ns);

  [[nodiscard]] size_t held_events() const { return events_.size(); }
  [[nodiscard]] size_t held_work() const { return events_.work.size(); }
  [[nodiscard]] bool is_full() const { return events_.size() >= full_at_; }
  // It took passes of training for steps, and then met the optimiser that they were accumulated for. Its steps are
  // void, and must be found again with CutOptions::expects_marks.
  [[nodiscard]] bool was_misled() const { return was_misled_; }
  // Stores the steps that have surely ended, and forgets their events.
  void advance(const StepDatabases& databases) { cut_window(databases, false); }
  void finish(const StepDatabases& databases);

 private:
  void cut_window(const StepDatabases& databases, bool ends_run);
  [[nodiscard]] int64_t complete_until_ns(bool is_forced) const;
  void begin_run();
  void store(const Database& database, StepMeasurer& measurer, std::span<const HostStep> steps);
  void add_gap(StepMeasurer& measurer, int64_t until_ns, Phase phase, std::vector<MeasuredStep>& batch);
  MeasuredStep measure_until(StepMeasurer& measurer, int64_t time_ns, bool is_start_up = false);
  void write(const Database& database, std::span<MeasuredStep> batch);
  void make_room(StepMeasurer& measurer, const HostOutline& outline, int64_t until_ns, bool opens_a_step,
                 std::vector<MeasuredStep>& batch);
  void end_run(StepMeasurer& measurer, const HostOutline& outline, std::vector<MeasuredStep>& batch);
  void forget_stored_events();

  const Header& header_;
  Id process_;
  size_t events_per_window_;
  size_t full_at_ = events_per_window_;
  Events events_;
  std::vector<size_t> open_slices_;         // positions among the events
  int64_t from_ns_ = kUnknown;              // all before it is stored, or in `unfinished_`
  std::optional<MeasuredStep> unfinished_;  // the start of what is longer than any window
  int64_t steps_ = 0;
  bool has_started_ = false;  // so the start-up is stored
  bool trains_without_marks_ = false;
  bool was_misled_ = false;
  Cutter cutter_;
  StepEnds ends_;
  StepClassifier classifier_;
  StepWriter writer_;
};

}  // namespace ridgeline
