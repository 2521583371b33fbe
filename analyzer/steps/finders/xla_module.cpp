// Each run of the compiled function that does most is a step. XLA calls such a function a module.

#include <algorithm>
#include <map>

#include "analyzer/steps/finders/calls.h"
#include "analyzer/store/distribution.h"

namespace ridgeline {
namespace {

struct ProgramRuns {
  std::vector<ModelCall> calls;
  int64_t gpu_ns = 0;
  int64_t host_ns = 0;
};

std::vector<HostStep> steps_of_programs(const Search& search) {
  // What sets a model up runs compiled functions too.
  if (search.place == Search::Place::before_steps) return {};
  const Actions actions = search.actions;
  std::set<uint64_t>& training = search.memory.training_programs;
  std::map<uint64_t, ProgramRuns> by_program;
  for (size_t i = 0; i < actions.size(); ++i) {
    if (actions[i].type != Action::Type::program) continue;
    ProgramRuns& runs = by_program[actions[i].model];
    ModelCall& call = runs.calls.emplace_back(ModelCall{i, i + 1, {.model = actions[i].model}});
    for (; call.end < actions.size() && actions[call.end].is_inside; ++call.end)
      accumulate(runs.gpu_ns, actions[call.end].gpu_ns);
    // Without operators, a graph's replay does not show its parts again.
    if (std::ranges::any_of(actions.subspan(i, call.end - i), &Action::trains)) training.insert(actions[i].model);
    accumulate(runs.host_ns, actions[i].to - actions[i].from);
  }
  std::erase_if(by_program, [](const auto& entry) { return entry.second.calls.size() < 2; });
  const auto main = std::ranges::max_element(by_program, {}, [&](const auto& entry) {
    return std::tuple(training.contains(entry.first), entry.second.gpu_ns, entry.second.host_ns);
  });
  if (main == by_program.end()) return {};
  for (ModelCall& call : main->second.calls)
    call.step.phase = training.contains(main->first) ? Phase::training : Phase::loop;
  return steps_around(actions, main->second.calls);
}

}  // namespace

StepFinder xla_module_finder() { return {"xla", Marking::call, steps_of_programs}; }

}  // namespace ridgeline
