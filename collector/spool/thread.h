// The calling thread's stream, and the collector's own background threads.
#pragma once

#include <chrono>
#include <functional>

#include "collector/spool/native_sites.h"
#include "collector/spool/stream.h"
#include "collector/spool/thread_clock.h"

namespace ridgeline::spool {

struct Thread {
  int32_t tid = 0;
  bool named = false;
  int short_calls = 0;  // in progress; a callback may make one inside another
  ThreadClock clock;
  Stream stream;
  NativeSites sites;

  // The id to put in a record. Its first use also records the thread's name.
  int32_t id() {
    if (!named) record_name();
    return tid;
  }
  void record_name();
  // Writes an overhead of no length.
  void mark(std::string_view name, int64_t time_ns);

  // For a call that is written once it returns. The first gives its start, and holds the launcher back to that time.
  // Its end must be by `clock` too.
  int64_t start_short_call() {
    id();  // the first call on a thread creates a segment, which is not the call's time
    const int64_t start_ns = clock.now_ns();
    if (++short_calls == 1) stream.set_pending_since(start_ns);
    return start_ns;
  }
  template <class Text, class Record = Call>
  void finish_short_call(Record call, const Text& name) {
    call.tid = tid;
    stream.append(call, {{&call.name, name}});
    abandon_short_call();
  }
  void abandon_short_call() {
    if (--short_calls == 0) stream.set_pending_since(kForever);
  }

  // For a call that may block for long: the trace shows it even if it never returns.
  void begin_call(Api api, CallRole role, std::string_view name, int64_t key, std::string_view detail = {});
  void end_call(int64_t key, int status, std::string_view detail = {});
};

// A thread that exits leaves its stream to the next new one. A forked child starts with none.
[[gnu::visibility("hidden")]] inline constinit thread_local Thread* own_thread = nullptr;
Thread& take_thread();
inline Thread& this_thread() { return own_thread != nullptr ? *own_thread : take_thread(); }

// On a thread that takes none of the program's signals.
void run_in_background(std::function<void()> job);
// Calls `tick` there every `period`, until it returns false.
void run_periodically(std::chrono::milliseconds period, std::function<bool()> tick);

// For timed locks. ThreadSanitizer does not see one that is taken with a duration or by the steady clock.
inline std::chrono::system_clock::time_point deadline_in(std::chrono::nanoseconds wait) {
  return std::chrono::system_clock::now() + wait;
}

}  // namespace ridgeline::spool
