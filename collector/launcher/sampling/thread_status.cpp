#include "collector/launcher/sampling/thread_status.h"

#include <fmt/format.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "collector/launcher/process_facts.h"

namespace ridgeline::launcher {
namespace {

// Not kept open, since a job may have more threads than prof-run may have files.
std::string fact_of_thread(pid_t pid, pid_t tid, const char* name) {
  return read_fact(pid, fmt::format("task/{}/{}", tid, name)).value_or("");
}

std::vector<uint64_t> leading_numbers(const std::string& text) {
  std::vector<uint64_t> numbers;
  char* end = nullptr;
  for (const char* at = text.c_str();; at = end) {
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
  // "running", or the call's number, its arguments if it is in one, the stack pointer and the instruction pointer.
  const std::string text = fact_of_thread(pid, tid, "syscall");
  const std::vector<uint64_t> call = leading_numbers(text);
  ThreadStatus status{.is_runnable = call.size() < 3};
  if (text.empty()) {
    const std::string line = fact_of_thread(pid, tid, "stat");
    const std::string state = line.substr(line.rfind(')') + 1, 2);
    if (state.empty() || state == " Z" || state == " X") return std::nullopt;
    status.is_runnable = state == " R";
  } else if (!status.is_runnable) {
    if (call.back() == 0) return std::nullopt;
    status.waits_for_others = waits_for_others(call[0], call[1]);
    status.futex = call[0] == SYS_futex ? call[1] : 0;
    status.stack_pointer = call.end()[-2];
    status.pc = call.back();
  }
  if (const std::vector<uint64_t> totals = leading_numbers(fact_of_thread(pid, tid, "schedstat")); totals.size() == 3) {
    status.waited_for_core_ns = static_cast<int64_t>(totals[1]);
    status.times_run = static_cast<int64_t>(totals[2]);
  }
  return status;
}

}  // namespace ridgeline::launcher
