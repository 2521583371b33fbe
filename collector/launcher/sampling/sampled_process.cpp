#include "collector/launcher/sampling/sampled_process.h"

#include <fmt/format.h>

#include "collector/launcher/process_facts.h"
#include "schemas/spool.h"

namespace ridgeline::launcher {
namespace {

constexpr size_t kMostSampledThreads = 64;
// A thread that has slept this long is looked at less often.
constexpr int64_t kLongSleepNs = 500'000'000;
constexpr int64_t kPeriodAsleepNs = 8 * kSamplePeriodNs;
// Python's own frames say most, so its native ones are read less often, and only in a line that takes this many looks.
constexpr int64_t kPeriodUnderPythonNs = 4 * kSamplePeriodNs;
constexpr int kLooksAtLongLine = 2;
// What the kernel keeps while the sampler is busy, as when it first reads a large library.
constexpr size_t kNativeSamplesKept = 60, kSamplesKeptUnderPython = 3;

}  // namespace

// Shells and compilers are not worth sampling. A native program shows itself by recording.
void SampledProcess::identify() {
  const LoadedFiles files = files_loaded_by(pid_);
  if (!files.python && !files.spool) return;
  code_ = std::make_unique<LoadedCode>(pid_);
  python_ = PythonStacks::find(*code_);
  is_interpreter_ = files.python || python_;
  if (files.python && !python_)
    limit_ = "Python's frames were not sampled: only CPython 3.10 to 3.14 with its GIL can be read.";
  // Its library may still be on its way in.
  if (!python_ && !files.spool) code_.reset();
  if (python_) limit_.clear();
}

void SampledProcess::look_around() {
  constexpr int kEagerLooks = 100, kLooksPerLaterOne = 10;
  std::error_code ignored;
  if (fs::path program = fs::read_symlink(fmt::format("/proc/{}/exe", pid_), ignored); program != program_) {
    *this = SampledProcess(pid_);
    program_ = std::move(program);
  }
  if (++looks_; code_ == nullptr && (looks_ < kEagerLooks || looks_ % kLooksPerLaterOne == 0)) identify();
  if (code_ == nullptr) return;
  std::map<pid_t, uint64_t> found;
  if (python_) {
    ProcessMemory memory(pid_);
    found = python_->threads(memory);
    if (memory.was_refused()) limit_ = "Python's frames were not sampled, since the system forbids process_vm_readv.";
  } else {
    for (const pid_t tid : threads_of(pid_)) found[tid] = 0;
  }
  std::erase_if(threads_, [](const auto& entry) { return entry.second.has_ended; });
  for (auto& [tid, thread] : threads_) thread.python_state = 0;
  for (const auto& [tid, state] : found) {
    if (threads_.size() < kMostSampledThreads || threads_.contains(tid))
      std::tie(threads_[tid].id, threads_[tid].python_state) = std::pair(tid, state);
  }
}

void SampledProcess::sample_native(Thread& thread, const ThreadStatus& status, ThreadSample look, bool has_run) {
  if (!thread.clock && status.is_runnable &&
      !thread.clock.emplace(thread.id, kSamplePeriodNs, kNativeSamplesKept).is_allowed() && thread.id == pid_)
    limit_ = "Running native code was not sampled, since the system forbids perf_event_open.";
  const bool has_clock = thread.clock && thread.clock->is_allowed();
  // Before anything slow, while it is still blocked there.
  std::optional<SampledStack> blocked;
  if (ProcessMemory memory(pid_); status.pc != 0 && has_run)
    blocked = code_->stack_of(
        state_of_blocked(status.stack_pointer, status.pc, [&](uint64_t address) { return memory.at(address); }));
  if (has_clock) {
    thread.clock->take_until(look.time.to, [&](const ClockSample& each) {
      thread.stretches.add({.tid = thread.id,
                            .time = {each.time_ns, each.time_ns},
                            .stack = std::make_shared<SampledStack>(code_->stack_of(each.state))},
                           each.follows_loss ? Stretches::Source::clock_after_loss : Stretches::Source::clock,
                           status.waited_for_core_ns, done_);
    });
    if (thread.stretches.has_run_unsampled() && !thread.clock->sees_system_calls() && limit_.empty())
      limit_ = "Work inside system calls was not sampled, since kernel.perf_event_paranoid is above 1.";
    if (status.is_runnable) return thread.stretches.note_running(look.time.to);
  }
  if (has_run) look.stack = std::make_shared<SampledStack>(blocked.value_or(SampledStack{}));
  thread.stretches.add(std::move(look), Stretches::Source::look, status.waited_for_core_ns, done_);
}

// Where the user's own line is the innermost, only native frames can tell more. Nothing if there is no news of them.
std::optional<SampledStack> SampledProcess::with_native_frames(Thread& thread, const ThreadStatus& status) {
  SampledStack stack = thread.python_stack;
  const bool is_in_long_line = thread.looks_at_same_line >= kLooksAtLongLine && status.is_runnable &&
                               !stack.own_frames.empty() && stack.leaf == stack.own_frames[0].function;
  if (is_in_long_line && !thread.clock) thread.clock.emplace(thread.id, kPeriodUnderPythonNs, kSamplesKeptUnderPython);
  std::optional<SampledStack> native;
  if (thread.clock) {
    thread.clock->take_until(kForever, [&](const ClockSample& each) {
      if (is_in_long_line && python_ && each.time_ns > thread.last_change_ns)
        native = code_->stack_of(each.state, python_->start_of_file());
    });
  }
  if (!native) return is_in_long_line ? std::nullopt : std::optional(stack);
  if (!native->leaf.empty()) stack.leaf = native->leaf;
  stack.own_frames.insert(stack.own_frames.begin(), native->own_frames.begin(), native->own_frames.end());
  return stack;
}

void SampledProcess::sample_python(Thread& thread, const ThreadStatus& status, ThreadSample look, bool has_run) {
  ProcessMemory memory(pid_);
  if (has_run) {
    const std::optional<SampledStack> stack =
        python_ && thread.python_state != 0 ? python_->stack_of(thread.python_state, memory) : SampledStack{};
    thread.looks_at_same_line = stack == thread.python_stack ? thread.looks_at_same_line + 1 : 0;
    if (stack) thread.python_stack = *stack;
    if (std::optional<SampledStack> whole = with_native_frames(thread, status))
      look.stack = std::make_shared<SampledStack>(std::move(*whole));
  }
  if (python_ && python_->is_gil(status.futex)) {
    look.state = ThreadState::gil;
    for (const auto& [tid, other] : threads_) {
      if (tid != thread.id && PythonStacks::holds_gil(other.python_state, status.futex, memory)) look.gil_holder = tid;
    }
  }
  thread.stretches.add(std::move(look), Stretches::Source::look, status.waited_for_core_ns, done_);
}

void SampledProcess::sample(Thread& thread) {
  const ThreadSample* open = thread.stretches.open();
  const int64_t now_ns = spool::now_ns();
  if (thread.has_ended ||
      (open != nullptr && now_ns - thread.last_change_ns > kLongSleepNs && now_ns - open->time.to < kPeriodAsleepNs))
    return;
  const std::optional<ThreadStatus> status = status_of_thread(pid_, thread.id);
  thread.has_ended = !status;
  if (!status) {
    // Its last samples outlive it.
    if (!is_interpreter_ && thread.clock)
      sample_native(thread, {.is_runnable = true, .waited_for_core_ns = thread.last.waited_for_core_ns},
                    {.time = {now_ns, now_ns}, .stack = std::make_shared<SampledStack>()}, false);
    return thread.stretches.flush(done_);
  }
  if (!status->is_runnable && status->pc == 0 && limit_.empty())
    limit_ = "What blocked threads wait for is unknown, since the system forbids reading /proc/PID/syscall.";
  const bool is_active = status->is_runnable || status->times_run != thread.last.times_run;
  const bool has_run = is_active || open == nullptr || thread.last.is_runnable || status->times_run == 0;
  ThreadSample look{.tid = thread.id,
                    .time = {now_ns, now_ns},
                    .state = status->is_runnable ? ThreadState::running : ThreadState::blocked,
                    .waits_for_others = status->waits_for_others,
                    .stack = open != nullptr ? open->stack : std::make_shared<SampledStack>()};
  if (is_active && !status->is_runnable && !thread.last.is_runnable && !status->waits_for_others)
    thread.stretches.note_waking(now_ns, done_);
  if (is_interpreter_) {
    sample_python(thread, *status, std::move(look), has_run);
  } else {
    sample_native(thread, *status, std::move(look), has_run);
  }
  thread.last = *status;
  if (is_active) thread.last_change_ns = now_ns;
}

void SampledProcess::add(ThreadSample sample, ProcessSamples& into) {
  const auto tid = static_cast<pid_t>(sample.tid);
  // A thread that has not been named has the name of its process.
  if (const auto thread = threads_.find(tid);
      thread != threads_.end() && !std::exchange(thread->second.is_named, true) && name_of(tid) != name_of(pid_))
    into.thread_names[tid] = name_of(tid);
  into.samples.push_back(std::move(sample));
}

// A helper of some library that has no frame of the user's says nothing of the program.
void SampledProcess::move_done_to(ProcessSamples& into) {
  for (ThreadSample& sample : done_) {
    if (sample.tid == pid_ || !sample.stack->own_frames.empty() || (python_ && !sample.stack->leaf.empty()))
      add(std::move(sample), into);
  }
  done_.clear();
  if (into.limit != limit_) into.limit = limit_;
}

void SampledProcess::sample(ProcessSamples& into) {
  for (auto& [tid, thread] : threads_) sample(thread);
  move_done_to(into);
}

void SampledProcess::flush(ProcessSamples& into) {
  for (auto& [tid, thread] : threads_) thread.stretches.flush(done_);
  move_done_to(into);
}

}  // namespace ridgeline::launcher
