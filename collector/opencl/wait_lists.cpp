#include "collector/opencl/wait_lists.h"

#include <map>
#include <span>

#include "collector/opencl/commands.h"

namespace ridgeline::opencl {
namespace {

auto& correlations_of_events() { return spool::immortal<Registry<cl_event, int64_t>>(); }

// These do no work, but later commands wait for what they wait for, and their events stand for earlier commands.
template <class Function>
cl_int enqueue_marker(std::string_view name, Function function, cl_command_queue queue, WaitList list,
                      cl_event* program_event) {
  return enqueue(
      name, CallRole::other, queue, list, program_event,
      [&](cl_event* event) { return function(queue, list.count, list.events, event); },
      [](const Queue&) { return Work{}; });
}

}  // namespace

void remember_event(cl_event event, int64_t correlation) { correlations_of_events().set(event, correlation); }

void record_waits(spool::Thread& thread, const Queue& queue, WaitList list, int64_t time_ns) {
  std::map<uint32_t, int64_t> latest_by_queue;
  for (cl_event event : std::span(list.events, list.count)) {
    // A user's event has no queue.
    const auto handle = query<cl_command_queue>(next.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE).value_or(nullptr);
    const std::shared_ptr<Queue> awaited = handle != nullptr ? queue_of(handle) : nullptr;
    if (awaited == nullptr || awaited->number == queue.number) continue;
    int64_t& latest = latest_by_queue[awaited->number];
    latest = std::max(latest, correlations_of_events().get(event));
  }
  for (const auto& [number, correlation] : latest_by_queue) {
    spool::StreamWait wait{.tid = thread.tid,
                           .start_ns = time_ns,
                           .end_ns = time_ns,
                           .correlation = new_correlation(),
                           .awaited_correlation = correlation,
                           .stream = queue.number,
                           .awaited_stream = number,
                           .api = spool::Api::opencl};
    if (correlation != 0) thread.stream.append(wait, {{&wait.name, "Wait list"}});
  }
}

void hook_wait_lists(cl_icd_dispatch& table) {
  table.clEnqueueMarkerWithWaitList = [](cl_command_queue queue, cl_uint count, const cl_event* events,
                                         cl_event* event) {
    return enqueue_marker("clEnqueueMarkerWithWaitList", next.clEnqueueMarkerWithWaitList, queue, {count, events},
                          event);
  };
  table.clEnqueueBarrierWithWaitList = [](cl_command_queue queue, cl_uint count, const cl_event* events,
                                          cl_event* event) {
    return enqueue_marker("clEnqueueBarrierWithWaitList", next.clEnqueueBarrierWithWaitList, queue, {count, events},
                          event);
  };
}

}  // namespace ridgeline::opencl
