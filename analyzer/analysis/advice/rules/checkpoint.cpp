// Saving takes a real share of the run.

#include "analyzer/analysis/advice/findings.h"
#include "analyzer/model/frameworks/registry.h"

namespace ridgeline {
namespace {

// One checkpoint does not tell how often a longer run would save.
Finding find_checkpoint(const ProcessSteps& run) {
  const PhaseTotal& saving = run.totals()[Phase::checkpoint];
  if (saving.count < 2) return {};
  const StepGroup& steady = *run.main();
  const auto steps = static_cast<double>(steady.count + steady.warm_up_steps);
  return {.saving_ns = static_cast<double>(saving.total_ns) / steps,
          .facts = {{"checkpoints", fact::count(saving.count)},
                    {"each_ns", fact::ns(saving.total_ns / saving.count)},
                    {"steps", fact::count(steady.count + steady.warm_up_steps)}},
          .framework = framework_of_custom_operators(),
          .members = {.time = TimeRange{steady.first.time.from, steady.last.time.to}}};
}

}  // namespace

Rule checkpoint_rule() { return {.in_run = find_checkpoint, .needs_repetition = true}; }

}  // namespace ridgeline
