// Samples the threads of one process: Python's if it has any, and otherwise all.
#pragma once

#include "collector/launcher/sampling/clock_samples.h"
#include "collector/launcher/sampling/python_stacks.h"
#include "collector/launcher/sampling/stretches.h"
#include "collector/launcher/sampling/thread_status.h"

namespace ridgeline::launcher {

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
    pid_t id = 0;
    std::optional<ClockSamples> clock;
    ThreadStatus last;
    Stretches stretches;
    int64_t last_change_ns = 0;
    bool has_ended = false;
    bool is_named = false;

    uint64_t python_state = 0;
    SampledStack python_stack;
    int looks_at_same_line = 0;
  };

  void identify();
  void sample(Thread& thread);
  void sample_native(Thread& thread, const ThreadStatus& status, ThreadSample look, bool has_run);
  void sample_python(Thread& thread, const ThreadStatus& status, ThreadSample look, bool has_run);
  std::optional<SampledStack> with_native_frames(Thread& thread, const ThreadStatus& status);
  void add(ThreadSample sample, ProcessSamples& into);
  void move_done_to(ProcessSamples& into);

  pid_t pid_;
  fs::path program_;
  std::unique_ptr<LoadedCode> code_;  // null until it is known to be worth sampling
  std::optional<PythonStacks> python_;
  std::map<pid_t, Thread> threads_;
  std::vector<ThreadSample> done_;
  std::string limit_;
  bool is_interpreter_ = false;
  int looks_ = 0;
};

}  // namespace ridgeline::launcher
