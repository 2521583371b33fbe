// Steps are the ranges that a server of language models puts around each pass, whose names tell the batch.

#include "analyzer/model/frameworks/registry.h"
#include "analyzer/steps/finders/marks.h"

namespace ridgeline {
namespace {

// A server picks the next tokens after the range has ended, and then pauses to schedule the next batch.
int64_t end_with_sampling(Actions following, TimeRange gap) {
  int64_t end_ns = gap.from;
  std::pair<int64_t, int64_t> longest{-1, end_ns};
  for (const Action& action : following) {
    longest = std::max(longest, {action.from - end_ns, end_ns});
    end_ns = std::min(gap.to, std::max({end_ns, action.to, action.from + 1}));
  }
  return std::max(longest, {gap.to - end_ns, end_ns}).second;
}

std::vector<HostStep> served_steps(const Search& search) {
  const Marks marks = marks_with(search, Cue::served_step);
  std::vector<HostStep> steps = steps_inside(search, marks);
  const Marks outer = outermost(search, marks);
  for (size_t i = 0; i < steps.size(); ++i) {
    HostStep& step = steps[i];
    const ServedBatch batch = batch_named(outer[i]->role->name).value_or(ServedBatch{});
    step.phase = !batch.prefills ? Phase::decode : batch.decodes ? Phase::mixed : Phase::prefill;
    step.tokens = batch.tokens;
    if (step.time.to == kForever) continue;
    const TimeRange gap{step.time.to, i + 1 < steps.size() ? steps[i + 1].time.from : search.time.to};
    step.time.to = end_with_sampling(actions_in(search.actions, gap), gap);
  }
  return steps;
}

}  // namespace

StepFinder served_step_finder() { return {"server", Marking::whole_step, served_steps}; }

}  // namespace ridgeline
