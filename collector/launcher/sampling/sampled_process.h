// Samples the threads of one process: Python's if it has any, and otherwise all.
#pragma once

#include "collector/launcher/sampling/clock_samples.h"
#include "collector/launcher/sampling/python_stacks.h"
#include "collector/launcher/sampling/thread_status.h"

namespace ridgeline::launcher {

inline constexpr int64_t kSamplePeriodNs = 1'000'000;

class SampledProcess {
 public:
  explicit SampledProcess(pid_t pid) : pid_(pid) {}

  // Looks for new threads, and for another program under the same pid.
  void look_around();
  void sample(ProcessSamples& into);
  // Ends the stretches that are open.
  void flush(ProcessSamples& into);

 private:
  struct Thread {
    uint64_t python_state = 0;
    std::optional<ClockSamples> clock;
    ThreadStatus last;
    std::optional<ThreadSample> open;  // up to when it was last seen
    int64_t last_change_ns = 0;
    bool has_ended = false;
  };

  void identify();
  void sample(pid_t tid, Thread& thread, ProcessSamples& into);
  std::optional<SampledStack> stack_of(Thread& thread, const ThreadStatus& status);
  void close(Thread& thread, int64_t end_ns, ProcessSamples& into) const;

  pid_t pid_;
  fs::path program_;
  std::unique_ptr<LoadedCode> code_;  // null until it is known to be worth sampling
  std::optional<PythonStacks> python_;
  std::map<pid_t, Thread> threads_;
  std::string limit_;
  bool is_interpreter_ = false;
  int looks_ = 0;
};

}  // namespace ridgeline::launcher
