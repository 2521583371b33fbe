// The steps of a process that a report's options select.
#pragma once

#include <memory>

#include "analyzer/analysis/steps/measured_cost.h"
#include "analyzer/query/selection.h"
#include "analyzer/steps/stored_steps.h"

namespace ridgeline {

struct StepOptions {
  std::optional<std::string> marker;  // the name of the ranges that are steps, or a pattern for it
  bool reads_all = false;             // for what needs the events of steps, however many there are
  // Only these steps, both included.
  int64_t first = 1;
  int64_t last = kForever;
  std::optional<Phase> phase;
  bool omits_gaps = false;  // a step is its range alone

  [[nodiscard]] bool names_steps() const { return first > 1 || last != kForever; }
};

class ProcessSteps {
 public:
  // Throws if the options name steps that the process lacks. The selection must outlive it.
  ProcessSteps(const Selection& selection, Id process, StepOptions options);

  [[nodiscard]] const Trace& trace() const { return selection_->trace(); }
  [[nodiscard]] Id process() const { return process_; }
  [[nodiscard]] const StepOptions& options() const { return options_; }
  [[nodiscard]] const StepTotals& totals() const { return totals_; }
  [[nodiscard]] const StepGroup* main() const { return totals_.main(); }
  [[nodiscard]] bool repeats() const { return main() != nullptr && main()->repeats(); }
  [[nodiscard]] bool is_whole_run() const;
  // A step has the work that was launched in it, but a stretch of a timeline has the work that starts in it.
  [[nodiscard]] bool has_work_by_start() const { return !stand_ins_.empty() && selection_->filter().is_as_drawn; }

  // Gives the selected steps, and the selected stretches between them, in order.
  class Cursor {
   public:
    explicit Cursor(const ProcessSteps& run);
    // Good until the next call. Null after the last.
    const Step* next();

   private:
    friend class ProcessSteps;
    // Also those that are only partly in the selected time.
    const Step* next_overlapping();

    const ProcessSteps& run_;
    StepCursor stored_;
    int64_t last_number_ = 0;
    Step measured_;
    size_t stand_ins_given_ = 0;
  };

 private:
  [[nodiscard]] const Database& database() const { return found_now_ ? *found_now_ : trace().database(); }
  void find_named_steps(const std::string& name);
  void find_steps_like(NameTest is_step);
  void add_up_selected();
  void make_time_one_step();

  const Selection* selection_;
  Id process_;
  StepOptions options_;
  std::unique_ptr<Database> found_now_;  // if the trace's own steps are not the wanted ones
  std::vector<Step> stand_ins_;          // the selected time as one step, if it holds none
  StepTotals totals_;
  std::optional<MeasuredCost> cost_;
};

// Of the first process that works; nothing if none does.
std::optional<ProcessSteps> steps_of_main_process(const Selection& selection, const StepOptions& options);

// Of each process that has some.
std::vector<ProcessSteps> steps_of_each_process(const Selection& selection, const StepOptions& options);

// The selection's filter, narrowed to the time of the main process's selected steps. Throws if there are none.
Filter filter_to_steps(const Selection& selection, const StepOptions& options, bool on_host);

}  // namespace ridgeline
