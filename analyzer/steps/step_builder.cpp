#include "analyzer/steps/step_builder.h"

#include <algorithm>

#include "analyzer/steps/stored_events.h"

namespace ridgeline {

ProcessStepBuilder* StepBuilder::builder_of(Id process) {
  if (!known(process)) return nullptr;
  if (process >= std::ssize(processes_)) processes_.resize(process + 1);
  ProcessState& state = processes_[process];
  if (state.builder == nullptr && !state.is_put_off)
    state.builder = std::make_unique<ProcessStepBuilder>(header_, process, CutOptions{}, events_per_window_);
  return state.builder.get();
}

void StepBuilder::end_slice(Id process, Id slice, int64_t time_ns) {
  if (ProcessStepBuilder* builder = builder_of(process)) builder->end_slice(slice, time_ns);
}

int64_t StepBuilder::awaited_bytes() const {
  constexpr int64_t kBytesPerShortStep = 24;
  return static_cast<int64_t>(held_work_) * kBytesPerShortStep;
}

void StepBuilder::make_room(ProcessStepBuilder& grown) {
  const Database& database = database_();
  if (grown.is_full()) grown.advance({database, database});
  for (;;) {
    held_events_ = held_work_ = 0;
    for (const ProcessState& each : processes_) {
      held_events_ += each.builder != nullptr ? each.builder->held_events() : 0;
      held_work_ += each.builder != nullptr ? each.builder->held_work() : 0;
    }
    if (held_events_ <= kWindowsHeld * events_per_window_) return;
    // Those without GPU work first: they are likely a loader's workers, whose steps nobody asks for.
    const auto dropped = std::ranges::max_element(processes_, {}, [](const ProcessState& each) {
      const size_t held = each.builder != nullptr ? each.builder->held_events() : 0;
      return std::pair(held > 0 && each.builder->held_work() == 0, held);
    });
    *dropped = {nullptr, true};
    delete_step_blocks(database, dropped - processes_.begin());
  }
}

void StepBuilder::finish() {
  const Database& database = database_();
  const std::vector<Id> working = working_processes(header_);
  for (Id process = 0; process < std::ssize(processes_); ++process) {
    ProcessState& state = processes_[process];
    const bool works = std::ranges::count(working, process) > 0;
    if (works && state.builder != nullptr) state.builder->finish({database, database});
    const bool was_misled = state.builder != nullptr && state.builder->was_misled();
    state.builder = nullptr;
    if (!works || was_misled) delete_step_blocks(database, process);
    if (works && (was_misled || state.is_put_off))
      find_steps_in(EventReader(database, header_), process, {.expects_marks = was_misled}, database);
  }
}

}  // namespace ridgeline
