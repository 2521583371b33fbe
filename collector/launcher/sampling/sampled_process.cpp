#include "collector/launcher/sampling/sampled_process.h"

#include <fmt/format.h>

#include <numeric>

#include "collector/launcher/process_facts.h"
#include "schemas/spool.h"

namespace ridgeline::launcher {
namespace {

constexpr size_t kMostSampledThreads = 64;
// A thread that has slept this long is looked at less often.
constexpr int64_t kLongSleepNs = 500'000'000;
constexpr int64_t kPeriodAsleepNs = 8 * kSamplePeriodNs;
constexpr int64_t kLongestStandInNs = 5 * kSamplePeriodNs / 2;
constexpr int64_t kShortestWaitForCoreNs = kSamplePeriodNs / 2;

bool is_same_stack(const SampledStack& a, const SampledStack& b) {
  return a.leaf == b.leaf &&
         std::ranges::equal(a.own_frames, b.own_frames, [](const SourceLine& x, const SourceLine& y) {
           return std::tie(x.line, x.function, x.file) == std::tie(y.line, y.function, y.file);
         });
}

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
  } else {
    for (const pid_t tid : threads_of(pid_)) found[tid] = 0;
  }
  std::erase_if(threads_, [](const auto& entry) { return entry.second.has_ended; });
  for (auto& [tid, thread] : threads_) thread.python_state = 0;
  for (const auto& [tid, state] : found) {
    if (threads_.size() < kMostSampledThreads || threads_.contains(tid)) threads_[tid].python_state = state;
  }
}

std::optional<SampledStack> SampledProcess::stack_of(Thread& thread, const ThreadStatus& status) {
  ProcessMemory memory(pid_);
  // An interpreter's native frames are not the user's.
  if (is_interpreter_)
    return python_ && thread.python_state != 0 ? python_->stack_of(thread.python_state, memory) : SampledStack{};
  const std::optional<NativeState> newest = thread.clock ? thread.clock->take() : std::nullopt;
  if (!status.is_runnable)
    return code_->stack_of(
        state_of_blocked(status.stack_pointer, status.pc, [&](uint64_t address) { return memory.at(address); }));
  if (newest) return code_->stack_of(*newest);
  // It is in the kernel, or waits for a core. Its last stack soon says nothing of where.
  const bool is_recent = thread.clock && spool::now_ns() - thread.clock->change_ns() < kLongestStandInNs;
  return thread.last.is_runnable && is_recent ? std::nullopt : std::optional(SampledStack{});
}

// A helper of some library that has no frame of the user's says nothing of the program.
void SampledProcess::close(Thread& thread, int64_t end_ns, ProcessSamples& into) const {
  if (!thread.open) return;
  ThreadSample done = *thread.open;
  done.time.to = end_ns = std::max(end_ns, done.time.from);
  const bool tells = done.tid == pid_ || !done.stack->own_frames.empty() || (python_ && !done.stack->leaf.empty());
  if (tells && done.time.to > done.time.from) into.samples.push_back(std::move(done));
  thread.open->time.from = end_ns;
}

void SampledProcess::sample(pid_t tid, Thread& thread, ProcessSamples& into) {
  const int64_t now_ns = spool::now_ns();
  if (thread.has_ended ||
      (thread.open && now_ns - thread.last_change_ns > kLongSleepNs && now_ns - thread.open->time.to < kPeriodAsleepNs))
    return;
  const std::optional<ThreadStatus> status = status_of_thread(pid_, tid);
  if (!status) {
    close(thread, thread.open ? thread.open->time.to : 0, into);
    thread.open.reset();
    thread.has_ended = true;
    return;
  }
  if (!is_interpreter_ && !thread.clock && status->is_runnable) {
    if (!thread.clock.emplace(tid, kSamplePeriodNs).is_allowed() && tid == pid_)
      limit_ = "Running native code was not sampled, since the system forbids perf_event_open.";
  }
  ThreadSample next{tid,
                    {now_ns, now_ns},
                    status->is_runnable                         ? ThreadState::running
                    : python_ && python_->is_gil(status->futex) ? ThreadState::gil
                                                                : ThreadState::blocked,
                    status->waits_for_others,
                    thread.open ? thread.open->stack : std::make_shared<SampledStack>()};
  if (!thread.open || status->is_runnable || thread.last.is_runnable || status->times_run != thread.last.times_run ||
      status->times_run == 0) {
    if (status->is_runnable || status->times_run != thread.last.times_run) thread.last_change_ns = now_ns;
    if (std::optional<SampledStack> stack = stack_of(thread, *status); stack && !is_same_stack(*stack, *next.stack))
      next.stack = std::make_shared<SampledStack>(std::move(*stack));
  }
  const int64_t waited_ns = status->waited_for_core_ns - std::exchange(thread.last, *status).waited_for_core_ns;
  if (!thread.open) {
    thread.open = next;
    return;
  }
  // What a running thread did while the sampler was late is not known.
  if (thread.clock && status->is_runnable && now_ns - thread.open->time.to > kLongestStandInNs) {
    close(thread, thread.open->time.to, into);
    thread.open->time = {now_ns - kSamplePeriodNs, now_ns - kSamplePeriodNs};
    thread.open->stack = next.stack;
  }
  // The system tells of a wait for a core only once it is over.
  if (waited_ns >= kShortestWaitForCoreNs) {
    close(thread, now_ns - waited_ns, into);
    std::tie(thread.open->state, thread.open->waits_for_others) = std::pair(ThreadState::descheduled, false);
    thread.open->time.to = now_ns;
  }
  if (std::tie(next.stack, next.state, next.waits_for_others) !=
      std::tie(thread.open->stack, thread.open->state, thread.open->waits_for_others)) {
    const bool is_by_clock = thread.clock && next.state == thread.open->state && status->is_runnable;
    close(thread,
          is_by_clock ? std::min(thread.clock->change_ns(), now_ns) : std::midpoint(thread.open->time.to, now_ns),
          into);
    next.time.from = thread.open->time.from;
    thread.open = next;
  }
  thread.open->time.to = now_ns;
}

void SampledProcess::sample(ProcessSamples& into) {
  for (auto& [tid, thread] : threads_) sample(tid, thread, into);
  if (into.limit != limit_) into.limit = limit_;
}

void SampledProcess::flush(ProcessSamples& into) {
  for (auto& [tid, thread] : threads_) close(thread, thread.open ? thread.open->time.to : 0, into);
}

}  // namespace ridgeline::launcher
