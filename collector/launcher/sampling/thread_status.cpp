#include "collector/launcher/sampling/thread_status.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "analyzer/base/files.h"

namespace ridgeline::launcher {
namespace {

// Empty for "running". Nothing if the file cannot be read.
std::optional<std::vector<uint64_t>> numbers_in_file(pid_t pid, pid_t tid, const char* name) {
  // Not kept open, since a job may have more threads than prof-run may have files.
  const Descriptor file = open_file(fmt::format("/proc/{}/task/{}/{}", pid, tid, name), O_RDONLY);
  std::array<char, 256> text{};
  if (pread(file.number(), text.data(), text.size() - 1, 0) <= 0) return std::nullopt;
  std::vector<uint64_t> numbers;
  for (char *at = text.data(), *end = nullptr;; at = end) {
    const uint64_t number = std::strtoull(at, &end, 0);
    if (end == at) return numbers;
    numbers.push_back(number);
  }
}

bool waits_for_others(uint64_t call, uint64_t first_argument) {
#ifdef SYS_poll
  if (call == SYS_poll || call == SYS_epoll_wait || (call == SYS_select && first_argument > 0)) return true;
#endif
  // A select without descriptors is a sleep.
  return (call == SYS_pselect6 && first_argument > 0) ||
         std::ranges::count(std::array<uint64_t, 5>{SYS_futex, SYS_ppoll, SYS_epoll_pwait, SYS_wait4, SYS_waitid},
                            call) > 0;
}

}  // namespace

std::optional<ThreadStatus> status_of_thread(pid_t pid, pid_t tid) {
  // The call's number, its arguments if it is in one, the stack pointer and the instruction pointer.
  const std::optional<std::vector<uint64_t>> call = numbers_in_file(pid, tid, "syscall");
  if (!call || (call->size() >= 3 && call->back() == 0)) return std::nullopt;
  ThreadStatus status{.is_runnable = call->size() < 3};
  if (!status.is_runnable) {
    status.waits_for_others = waits_for_others((*call)[0], (*call)[1]);
    status.futex = (*call)[0] == SYS_futex ? (*call)[1] : 0;
    status.stack_pointer = call->end()[-2];
    status.pc = call->back();
  }
  if (const std::optional<std::vector<uint64_t>> totals = numbers_in_file(pid, tid, "schedstat");
      totals && totals->size() == 3) {
    status.waited_for_core_ns = static_cast<int64_t>((*totals)[1]);
    status.times_run = static_cast<int64_t>((*totals)[2]);
  }
  return status;
}

}  // namespace ridgeline::launcher
