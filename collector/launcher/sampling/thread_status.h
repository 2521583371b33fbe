// Whether a thread runs, and if not what it is blocked in, as /proc tells.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace ridgeline::launcher {

struct ThreadStatus {
  bool is_runnable = false;
  // Of a blocked one, if it may be traced.
  bool waits_for_others = false;  // rather than for time to pass, or for a disk
  uint64_t futex = 0;
  uint64_t stack_pointer = 0;
  uint64_t pc = 0;
  // Totals, or 0 where the system keeps none.
  int64_t waited_for_core_ns = 0;
  int64_t times_run = 0;
};

// Nothing once the thread has ended.
std::optional<ThreadStatus> status_of_thread(pid_t pid, pid_t tid);

}  // namespace ridgeline::launcher
