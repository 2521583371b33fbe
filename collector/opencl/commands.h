// Follows enqueued commands until they finish. They are polled: PoCL skips the callback of a failed command.
#pragma once

#include "collector/opencl/queues.h"
#include "collector/opencl/wait_lists.h"

namespace ridgeline::opencl {

struct Work {
  Description description;  // null for a command that is not device work
  int64_t bytes = kUnknown;
};

Description describe(const spool::WorkDescription& work, std::string_view name);

// Takes over one reference to the command's event.
void follow(const std::shared_ptr<Queue>& queue, Command command);

enum class Effort {
  if_free,  // skips a queue that another thread is collecting; for calls that callbacks may make
  oldest,   // stops at each queue's oldest unfinished command
  all,      // searches out-of-order queues whole
};

// Writes finished commands, and lets go of their events.
void collect_finished_commands(Effort effort);

// Records an enqueue call and its command. `call` makes the real one with the event pointer it is given, and
// `describe(const Queue&)` gives the Work once that has succeeded.
template <class Call, class Describe>
cl_int enqueue(std::string_view name, CallRole role, cl_command_queue handle, WaitList wait_list,
               cl_event* program_event, const Call& call, const Describe& describe) {
  spool::Thread* thread = nullptr;
  if (spool::recording()) spool::guarded([&] { thread = &spool::this_thread(); });
  if (thread == nullptr) return call(program_event);

  cl_event own_event = nullptr;
  const int64_t start_ns = thread->start_short_call();
  const cl_int status = call(program_event != nullptr ? program_event : &own_event);
  const int64_t end_ns = thread->clock.now_ns();
  spool::guarded([&] {
    const std::shared_ptr<Queue> queue = status == CL_SUCCESS ? queue_of(handle) : nullptr;
    if (queue != nullptr && wait_list.count > 0) record_waits(*thread, *queue, wait_list, start_ns);
    const int64_t correlation = new_correlation();
    thread->finish_short_call({.start_ns = start_ns,
                               .end_ns = end_ns,
                               .correlation = correlation,
                               .status = static_cast<int16_t>(status),
                               .api = spool::Api::opencl,
                               .role = static_cast<uint8_t>(role)},
                              thread->sites.name_with_site(name));
    if (queue == nullptr) return;
    if (program_event != nullptr) remember_event(*program_event, correlation);
    Work work = describe(*queue);
    cl_event event = program_event != nullptr ? *program_event : own_event;
    if (event == nullptr || work.description == nullptr) return;
    if (program_event != nullptr) next.clRetainEvent(event);
    own_event = nullptr;
    follow(queue, {event, std::move(work.description), work.bytes, correlation, start_ns, end_ns, start_ns});
  });
  if (own_event != nullptr) next.clReleaseEvent(own_event);
  // A blocking copy is a wait too, and a crash often follows reading the results.
  if (role == CallRole::copy) collect_finished_commands(Effort::if_free);
  return status;
}

}  // namespace ridgeline::opencl
