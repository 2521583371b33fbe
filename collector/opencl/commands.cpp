#include "collector/opencl/commands.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <thread>
#include <utility>

namespace ridgeline::opencl {
namespace {

constexpr std::chrono::milliseconds kPollPeriod{25};
// The enqueuing thread collects this often too, so that held events cannot pile up behind a starved poller.
constexpr size_t kCollectEvery = 128;
// clFinish at exit would hang behind a user event that is never set.
constexpr std::chrono::seconds kLongestWait{1};

struct BusyQueues {
  std::mutex mutex;
  std::vector<std::shared_ptr<Queue>> queues;
  bool poller_started = false;
  std::timed_mutex polling;
  bool exiting = false;     // under `polling`
  spool::Stream announcer;  // under `polling`; tells the launcher how far back commands in flight reach
};

// Replaced in a forked child, where the parent's commands never finish and its poller does not exist.
BusyQueues*& busy_queues() {
  static BusyQueues* instance = [] {
    pthread_atfork(nullptr, nullptr, [] { busy_queues() = new BusyQueues; });
    return new BusyQueues;
  }();
  return instance;
}

[[maybe_unused]] const bool kHasBusyQueues = spool::make_at_load(busy_queues);

std::vector<std::shared_ptr<Queue>> list_busy_queues() {
  const std::lock_guard lock(busy_queues()->mutex);
  return busy_queues()->queues;
}

// Releasing an event can run the program's callbacks, so that waits until no lock is held.
class FinishedEvents {
 public:
  FinishedEvents() = default;
  FinishedEvents(const FinishedEvents&) = delete;
  FinishedEvents& operator=(const FinishedEvents&) = delete;
  ~FinishedEvents() {
    for (cl_event event : events_) next.clReleaseEvent(event);
  }
  void add(cl_event event) { events_.push_back(event); }

 private:
  std::vector<cl_event> events_;
};

void set_times(spool::Work& record, Queue& queue, const Command& command) {
  const auto stamp = [&](cl_profiling_info which) {
    return static_cast<int64_t>(query<cl_ulong>(next.clGetEventProfilingInfo, command.event, which).value_or(0));
  };
  const int64_t queued = stamp(CL_PROFILING_COMMAND_QUEUED);
  const int64_t submitted = stamp(CL_PROFILING_COMMAND_SUBMIT);
  const int64_t start = stamp(CL_PROFILING_COMMAND_START);
  const int64_t end = stamp(CL_PROFILING_COMMAND_END);
  if (start <= 0 || end < start) return;

  DeviceClock& clock = queue.device->clock;
  int64_t offset = queued > 0 ? clock.offset_given(queued, command.call_start_ns, command.call_end_ns)
                              : clock.offset_given(start, command.call_start_ns, spool::now_ns());
  // A correction of the clock must not make commands overlap that did not.
  if (start >= queue.last_device_end_ns) offset = std::max(offset, queue.last_host_end_ns - start);
  queue.last_device_end_ns = end;
  queue.last_host_end_ns = end + offset;

  record.start_ns = start + offset;
  record.end_ns = end + offset;
  if (queued > 0) record.queued_ns = queued + offset;
  if (submitted > 0) record.submitted_ns = submitted + offset;
}

// Returns whether the command is over.
bool write_if_over(Queue& queue, Command& command, int64_t now_ns, FinishedEvents& finished) {
  const cl_int status =
      query<cl_int>(next.clGetEventInfo, command.event, CL_EVENT_COMMAND_EXECUTION_STATUS).value_or(CL_INVALID_EVENT);
  // Some runtimes never report CL_RUNNING, so only CL_QUEUED shows that a command has not started.
  if (status == CL_QUEUED) command.earliest_start_ns = std::max(command.earliest_start_ns, now_ns);
  if (status > CL_COMPLETE) return false;

  spool::Work record{.stream = queue.number,
                     .start_ns = std::max(now_ns, command.call_end_ns),
                     .end_ns = kUnknown,
                     .correlation = command.correlation,
                     .bytes = command.bytes};
  if (status == CL_COMPLETE) set_times(record, queue, command);
  if (status != CL_COMPLETE) command.description = describe({.kind = WorkKind::failed}, "");
  spool::this_thread().stream.append(
      record, {{&record.description, *command.description}, {&record.device, queue.device->description}});
  finished.add(command.event);
  return true;
}

// Needs `queue.collecting`. Returns the earliest time at which a command still in flight can have started.
int64_t collect_locked(Queue& queue, Effort effort, FinishedEvents& finished) {
  {
    const std::lock_guard lock(queue.adding);
    std::ranges::move(queue.added, std::back_inserter(queue.in_flight));
    queue.added.clear();
  }
  const int64_t now_ns = spool::now_ns();
  std::deque<Command>& commands = queue.in_flight;
  while (!commands.empty() && write_if_over(queue, commands.front(), now_ns, finished)) commands.pop_front();
  if (commands.empty()) return kForever;
  if (queue.in_order || effort != Effort::all) return commands.front().earliest_start_ns;

  int64_t earliest_ns = kForever;
  for (Command& command : commands) {
    if (write_if_over(queue, command, now_ns, finished)) command.event = nullptr;
    if (command.event != nullptr) earliest_ns = std::min(earliest_ns, command.earliest_start_ns);
  }
  std::erase_if(commands, [](const Command& command) { return command.event == nullptr; });
  return earliest_ns;
}

void unlist_if_idle(const std::shared_ptr<Queue>& queue) {
  const std::scoped_lock lock(queue->adding, busy_queues()->mutex);
  if (!queue->in_flight.empty() || !queue->added.empty()) return;
  queue->listed = false;
  std::erase(busy_queues()->queues, queue);
}

// Returns 0 if the queue stays locked, as it does when a signal handler exits from inside a collection.
int64_t collect(const std::shared_ptr<Queue>& queue, Effort effort) {
  FinishedEvents finished;
  std::unique_lock lock(queue->collecting, std::try_to_lock);
  if (!lock && (effort == Effort::if_free || !lock.try_lock_until(spool::deadline_in(kLongestWait)))) return 0;
  const int64_t earliest_ns = collect_locked(*queue, effort, finished);
  if (effort == Effort::all) unlist_if_idle(queue);
  return earliest_ns;
}

int64_t collect_each(Effort effort) {
  int64_t earliest_ns = kForever;
  for (const std::shared_ptr<Queue>& queue : list_busy_queues())
    earliest_ns = std::min(earliest_ns, collect(queue, effort));
  return earliest_ns;
}

bool poll() {
  BusyQueues& busy = *busy_queues();
  const std::lock_guard lock(busy.polling);
  if (!busy.exiting) busy.announcer.set_pending_since(collect_each(Effort::all));
  return !busy.exiting;
}

// Stops the poller before the runtime is torn down. Exit handlers that wait for their commands collect them there.
void finish_at_exit(std::chrono::nanoseconds patience) {
  spool::guarded([&] {
    BusyQueues& busy = *busy_queues();
    const std::unique_lock lock(busy.polling, spool::deadline_in(kLongestWait));
    if (!lock || std::exchange(busy.exiting, true)) return;
    const int64_t deadline_ns = spool::now_ns() + patience.count();
    while (collect_each(Effort::all) != kForever && spool::now_ns() < deadline_ns) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    busy.announcer.set_pending_since(kForever);
  });
}

// Waiting is safe only in a thread_local's destructor, which runs before the exit handlers that take down PoCL's
// compiler. The main thread's runs only at exit; an exit from another thread collects without waiting.
struct WaitAtExit {
  WaitAtExit() = default;
  WaitAtExit(const WaitAtExit&) = delete;
  WaitAtExit& operator=(const WaitAtExit&) = delete;
  ~WaitAtExit() {
    if (syscall(SYS_gettid) == getpid()) finish_at_exit(kLongestWait);
  }
};

void list(const std::shared_ptr<Queue>& queue) {
  thread_local const WaitAtExit wait_at_exit;
  BusyQueues& busy = *busy_queues();
  const std::lock_guard lock(busy.mutex);
  busy.queues.push_back(queue);
  if (std::exchange(busy.poller_started, true)) return;
  std::atexit([] { finish_at_exit({}); });
  spool::run_periodically(kPollPeriod, poll);
}

// Runs `query` while no reference to the event can be dropped, and says whether the collector holds one.
template <class Query>
bool holds_during(cl_event event, const Query& make_query) {
  const auto handle = query<cl_command_queue>(next.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE).value_or(nullptr);
  const std::shared_ptr<Queue> queue = handle != nullptr ? queue_of(handle) : nullptr;
  if (queue == nullptr) return false;
  const std::scoped_lock lock(queue->collecting, queue->adding);
  const auto is_it = [&](const Command& command) { return command.event == event; };
  const bool held = std::ranges::any_of(queue->added, is_it) || std::ranges::any_of(queue->in_flight, is_it);
  if (held) make_query();
  return held;
}

cl_int get_event_info(cl_event event, cl_event_info what, size_t size, void* value, size_t* size_out) {
  cl_int status = CL_SUCCESS;
  const auto ask = [&] { status = next.clGetEventInfo(event, what, size, value, size_out); };
  bool held = false;
  if (what == CL_EVENT_REFERENCE_COUNT && value != nullptr) spool::guarded([&] { held = holds_during(event, ask); });
  if (!held) ask();
  if (held && status == CL_SUCCESS) --*static_cast<cl_uint*>(value);
  return status;
}

}  // namespace

Description describe(const spool::WorkDescription& work, std::string_view name) {
  std::string description;
  spool::pack(description, work);
  spool::pack_text(description, name);
  return std::make_shared<const spool::HashedBytes>(std::move(description));
}

void follow(const std::shared_ptr<Queue>& queue, Command command) {
  bool collect_now = false;
  {
    const std::lock_guard lock(queue->adding);
    queue->added.push_back(std::move(command));
    if (!std::exchange(queue->listed, true)) list(queue);
    collect_now = queue->added.size() % kCollectEvery == 0;
  }
  if (collect_now) collect(queue, Effort::if_free);
}

void collect_finished_commands(Effort effort) {
  spool::guarded([&] { collect_each(effort); });
}

void hook_commands(cl_icd_dispatch& table) {
  table.clGetEventInfo = get_event_info;
  // What the program has waited for is written at once, in case it then leaves by _exit or a crash.
  table.clFinish = [](cl_command_queue queue) {
    const cl_int status = host_call(CallRole::wait, "clFinish", [&] { return next.clFinish(queue); });
    spool::guarded([&] {
      if (const std::shared_ptr<Queue> finished = status == CL_SUCCESS ? queue_of(queue) : nullptr)
        collect(finished, Effort::oldest);
    });
    return status;
  };
  table.clWaitForEvents = [](cl_uint count, const cl_event* events) {
    const cl_int status =
        host_call(CallRole::wait, "clWaitForEvents", [&] { return next.clWaitForEvents(count, events); });
    collect_finished_commands(Effort::oldest);
    return status;
  };
  table.clFlush = [](cl_command_queue queue) {
    return host_call(CallRole::other, "clFlush", [&] { return next.clFlush(queue); });
  };
  // Events keep their queue and context alive, so let go of ours before the program looks.
  table.clReleaseCommandQueue = [](cl_command_queue queue) {
    collect_finished_commands(Effort::if_free);
    return next.clReleaseCommandQueue(queue);
  };
  table.clReleaseContext = [](cl_context context) {
    collect_finished_commands(Effort::if_free);
    return next.clReleaseContext(context);
  };
  table.clGetContextInfo = [](cl_context context, cl_context_info what, size_t size, void* value, size_t* size_out) {
    if (what == CL_CONTEXT_REFERENCE_COUNT) collect_finished_commands(Effort::if_free);
    return next.clGetContextInfo(context, what, size, value, size_out);
  };
}

}  // namespace ridgeline::opencl
