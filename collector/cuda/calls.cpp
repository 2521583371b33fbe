#include "collector/cuda/calls.h"

#include <utility>
#include <vector>

#include "collector/cuda/activities.h"
#include "collector/cuda/call_switches.h"
#include "collector/cuda/conditional_graphs.h"
#include "collector/cuda/device_launches.h"
#include "collector/cuda/devices.h"
#include "collector/cuda/footprints.h"
#include "collector/cuda/frameworks.h"
#include "collector/cuda/graph_nodes.h"
#include "collector/cuda/inspection/inspector.h"
#include "collector/cuda/kernel_arguments.h"
#include "collector/cuda/libraries/hooks.h"
#include "collector/cuda/lingering.h"
#include "collector/cuda/local_memory.h"
#include "collector/cuda/stream_waits.h"
#include "collector/spool/beats.h"
#include "collector/spool/thread.h"
#include "schemas/cuda_calls.h"

namespace ridgeline::cuda {
namespace {

enum class Effect {
  none,
  start_capture_range,
  end_capture_range,
  start_graph_capture,
  end_graph_capture,
  instantiate_with_flags,
  instantiate_with_parameters,
  make_condition,
  allocate,
  allocate_rows,
  free,
  start_library
};

struct Function {
  spool::HashedBytes name;
  CallRole role = CallRole::other;
  Effect effect = Effect::none;
  Launch (*read_launch)(const void* parameters) = nullptr;  // if it is one of the driver's launches
  EventUse event_use = EventUse::none;
  Hearing heard_from = Hearing::all;
};

struct Functions {
  std::vector<Function> runtime{kIdsToSearch};
  std::vector<Function> driver{kIdsToSearch};

  std::vector<Function>& of(CUpti_CallbackDomain domain) {
    return domain == CUPTI_CB_DOMAIN_RUNTIME_API ? runtime : driver;
  }
};

// The outermost call in progress. The driver calls that the runtime makes inside it share its correlation id.
struct OpenCall {
  const Function* function = nullptr;
  spool::Thread* recorder = nullptr;  // if it is recorded
  int64_t start_ns = 0;
  uint32_t correlation = 0;
  uint32_t subscription = 0;
  bool captured = false;
  std::optional<AwaitedEvent> awaited;
};
thread_local OpenCall open_call;

// Counts the changes between hearing all calls, when it is odd, and hearing only those with an Effect.
std::atomic<uint32_t> subscription{0};
std::atomic<bool> in_capture_range{false};
std::atomic<bool> launched{false};
std::atomic<bool> flushed_for_the_last_time{false};

Effect effect_of(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (has("StreamBeginCapture") || has("StreamBeginRecapture")) return Effect::start_graph_capture;
  if (has("StreamEndCapture")) return Effect::end_graph_capture;
  if (name == "cuGraphInstantiateWithFlags") return Effect::instantiate_with_flags;
  if (name == "cuGraphInstantiateWithParams") return Effect::instantiate_with_parameters;
  if (name == "cuGraphConditionalHandleCreate") return Effect::make_condition;
  if (name == "cuMemAlloc" || name == "cuMemAllocManaged" || name == "cuMemAllocAsync" ||
      name == "cuMemAllocFromPoolAsync")
    return Effect::allocate;
  if (name == "cuMemAllocPitch") return Effect::allocate_rows;
  if (name == "cuMemFree" || name == "cuMemFreeAsync") return Effect::free;
  if (name == "cuInit" || name == "cuDriverGetVersion") return Effect::start_library;
  if (name.ends_with("ProfilerStart")) return Effect::start_capture_range;
  return name.ends_with("ProfilerStop") ? Effect::end_capture_range : Effect::none;
}

template <class Parameters>
Launch launch_in(const void* parameters) {
  const auto& given = *static_cast<const Parameters*>(parameters);
  Launch launch{given.f, given.kernelParams};
  if constexpr (requires { given.extra; }) launch.extra = given.extra;
  const auto take_sizes = [&](const auto& from) {
    launch.sizes = {from.gridDimX,  from.gridDimY,  from.gridDimZ,      from.blockDimX,
                    from.blockDimY, from.blockDimZ, from.sharedMemBytes};
    launch.stream = from.hStream;
  };
  if constexpr (requires { given.config; }) {
    if (given.config != nullptr) take_sizes(*given.config);
  } else {
    take_sizes(given);
  }
  return launch;
}

decltype(Function::read_launch) launch_reader_of(std::string_view name) {
  if (name == "cuLaunchKernel") return launch_in<cuLaunchKernel_params>;
  if (name == "cuLaunchCooperativeKernel") return launch_in<cuLaunchCooperativeKernel_params>;
  return name == "cuLaunchKernelEx" ? launch_in<cuLaunchKernelEx_params> : nullptr;
}

// A stream's synchronisation is no cheap beat, since PyTorch has one after each tensor that it loads.
Hearing hearing_of(std::string_view name) {
  if (name.starts_with("cuMemcpyDtoH") || name == "cuCtxSynchronize" || name == "cuGraphLaunch")
    return Hearing::cheap_beats;
  return launch_reader_of(name) != nullptr ? Hearing::all_beats : Hearing::all;
}

void beat_after(const Function& function, const CUpti_CallbackData& call) {
  if (function.read_launch != nullptr)
    return spool::beat_after_launch(reinterpret_cast<uintptr_t>(function.read_launch(call.functionParams).function));
  const uint64_t graph =
      function.role == CallRole::graph_launch
          ? reinterpret_cast<uintptr_t>(static_cast<const cuGraphLaunch_params*>(call.functionParams)->hGraph)
          : 0;
  spool::beat(spool::BeatSource::wait, spool::mixed_key(function.name.hash + graph, python_place()));
}

void start_capture_range() {
  spool::Control& control = spool::control();
  if (control.needs_capture_range == 0 || in_capture_range.exchange(true)) return;
  int64_t none = kUnknown;
  const bool is_first = control.first_capture_ns.compare_exchange_strong(none, spool::now_ns());
  const bool was_paused = control.open_capture_ranges++ == 0;
  if (!was_paused || is_first || !control.recording()) return;
  spool::count(Anomaly::capture_gaps);
  spool::this_thread().mark(spool::kRecordingResumed, spool::now_ns());
}

void end_capture_range() {
  if (!in_capture_range.exchange(false)) return;
  spool::control().last_capture_end_ns = spool::now_ns();
  --spool::control().open_capture_ranges;
}

bool may_block_for_long(const Function& function) {
  return function.role == CallRole::wait || function.role == CallRole::build;
}

// An operator's calls have its site.
const spool::HashedBytes& name_of_call(const Function& function, spool::Thread& thread) {
  return is_in_library_call() ? function.name : thread.sites.name_with_site(function.name);
}

void enter(OpenCall& call, const Function& function, spool::Api api, uint32_t correlation) {
  if (inspects() && !may_block_for_long(function)) begin_call_that_may_launch();
  const bool recording = spool::recording();
  // Switched here rather than by the timer, so that a recorded launch always has its kernel recorded too.
  trace_work(needs_tracing(recording, function.role == CallRole::graph_launch, correlation));
  call = {.function = &function, .correlation = correlation, .subscription = subscription};
  if (!recording) return;
  if (starts_work(function.role) && !launched.load(std::memory_order_relaxed)) launched = true;
  spool::Thread& thread = *(call.recorder = &spool::this_thread());
  if (may_block_for_long(function))
    return thread.begin_call(api, function.role, name_of_call(function, thread).bytes, correlation);
  call.start_ns = thread.start_short_call();
}

// Its end may have gone unreported.
void forget_if_of_earlier_subscription(OpenCall& call) {
  if (call.function == nullptr) return;
  const uint32_t current = subscription.load(std::memory_order_relaxed);
  // One may begin while the callbacks are being turned off.
  const bool is_heard = current % 2 == 1 || call.function->effect != Effect::none;
  if (call.subscription == current && is_heard) return;
  if (call.recorder != nullptr && !may_block_for_long(*call.function)) spool::this_thread().abandon_short_call();
  if (inspects()) end_call_that_may_launch();
  call = {};
}

int status_of(const CUpti_CallbackData& data) {
  return data.functionReturnValue != nullptr ? *static_cast<const int*>(data.functionReturnValue) : 0;
}

// For a driver call that has succeeded, whether or not the runtime made it.
void learn_from_success(Effect effect, const void* parameters) {
  if (effect == Effect::allocate) {
    // The others begin as this does.
    const auto& given = *static_cast<const cuMemAlloc_v2_params*>(parameters);
    on_allocated(*given.dptr, given.bytesize);
  }
  if (effect == Effect::allocate_rows) {
    const auto& given = *static_cast<const cuMemAllocPitch_v2_params*>(parameters);
    on_allocated(*given.dptr, *given.pPitch * given.Height);
  }
  if (effect == Effect::make_condition) on_condition_created();
  if (effect == Effect::instantiate_with_flags)
    on_graph_instantiated(static_cast<const cuGraphInstantiateWithFlags_params*>(parameters)->flags);
  if (effect == Effect::instantiate_with_parameters)
    on_graph_instantiated(
        static_cast<const cuGraphInstantiateWithParams_params*>(parameters)->instantiateParams->flags);
}

bool instantiates(Effect effect) {
  return effect == Effect::instantiate_with_flags || effect == Effect::instantiate_with_parameters;
}

void read_launch(const Function& function, const CUpti_CallbackData& call, bool is_recorded) {
  const Launch launch = function.read_launch(call.functionParams);
  learn_local_memory(launch.function, call.symbolName, call.context);
  if (!is_recorded) return;
  if (wants_arguments()) remember_arguments(call.correlationId, launch, call.symbolName);
  if (!is_in_library_call() && !is_in_framework_operator()) remember_footprint(call.correlationId, launch);
  if (inspects()) inspect_before_launch(launch, call);
}

void leave(const OpenCall& call, spool::Api api, const CUpti_CallbackData& data) {
  const int status = status_of(data);
  if (call.function->effect == Effect::start_graph_capture && status == 0) count_capture(+1);
  if (call.function->effect == Effect::end_graph_capture) count_capture(-1);
  if (inspects()) end_call_that_may_launch();
  if (call.recorder == nullptr) return;
  spool::Thread& thread = *call.recorder;
  if (may_block_for_long(*call.function)) return thread.end_call(call.correlation, status);
  if (call.awaited) {
    return thread.finish_short_call(spool::StreamWait{.start_ns = call.start_ns,
                                                      .end_ns = thread.clock.now_ns(),
                                                      .correlation = call.correlation,
                                                      .awaited_correlation = call.awaited->correlation,
                                                      .stream = call.awaited->waiting_stream,
                                                      .awaited_stream = call.awaited->stream,
                                                      .api = api},
                                    name_of_call(*call.function, thread));
  }
  if (call.function->role == CallRole::graph_launch) note_full_conditional_buffer();
  // A lost launch shows by its missing kernel, but a copy need not have a record.
  if (call.function->role == CallRole::copy && flushed_for_the_last_time) spool::count(Anomaly::records_withheld);
  thread.finish_short_call(
      {.start_ns = call.start_ns,
       .end_ns = thread.clock.now_ns(),
       .correlation = call.correlation,
       .status = static_cast<int16_t>(status),
       .api = api,
       .role = static_cast<uint8_t>(call.function->role),
       // A condition may be false, and before CUPTI 13.1 the work under one names no launch.
       .may_run_nothing = call.function->role == CallRole::graph_launch && has_conditional_graphs(),
       .captured = call.captured},
      name_of_call(*call.function, thread));
}

}  // namespace

void subscribe_to_calls(CUpti_SubscriberHandle subscriber) {
  for (const CUpti_CallbackDomain domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
    for (CUpti_CallbackId id = 1; id < kIdsToSearch; ++id) {
      const char* full_name = nullptr;
      if (cupti().callback_name(domain, id, &full_name) != CUPTI_SUCCESS || full_name == nullptr) continue;
      const std::string_view name = without_version_suffixes(full_name);
      if (const std::optional<CallRole> role = role_of_cuda_call(name); role || effect_of(name) != Effect::none) {
        spool::immortal<Functions>().of(domain)[id] = {spool::HashedBytes(std::string(name)),
                                                       role.value_or(CallRole::other),
                                                       effect_of(name),
                                                       launch_reader_of(name),
                                                       event_use_of(name),
                                                       hearing_of(name)};
        if (effect_of(name) == Effect::none) {
          add_switch(domain, id, hearing_of(name));
        } else {
          cupti().enable_callback(1, subscriber, domain, id);
        }
      }
    }
  }
}

void hear_wanted_calls(CUpti_SubscriberHandle subscriber) {
  const bool wants_all = spool::control().is_armed;
  if ((subscription % 2 == 1) != wants_all) {
    if (!wants_all) stop_lingering(), trace_work(false);
    ++subscription;
  }
  const spool::WantedBeats beats = spool::wanted_beats();
  switch_callbacks(subscriber, wants_all                            ? Hearing::all
                               : beats == spool::WantedBeats::all   ? Hearing::all_beats
                               : beats == spool::WantedBeats::cheap ? Hearing::cheap_beats
                                                                    : Hearing::least);
}

void on_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const Function& function = spool::immortal<Functions>().of(domain).at(id);
  if (function.name.bytes.empty()) return;
  if (function.effect == Effect::none) follow_call(domain, id, call.callbackSite, function.heard_from);
  if (function.effect == Effect::start_capture_range) return start_capture_range();
  if (function.effect == Effect::end_capture_range) return end_capture_range();
  if (function.effect == Effect::start_library) return hook_new_libraries();
  const auto api = domain == CUPTI_CB_DOMAIN_RUNTIME_API ? spool::Api::cuda_runtime : spool::Api::cuda_driver;
  OpenCall& outermost = open_call;
  if (call.callbackSite == CUPTI_API_ENTER) {
    forget_if_of_earlier_subscription(outermost);
    if (outermost.function == nullptr) enter(outermost, function, api, call.correlationId);
    if (function.read_launch != nullptr) read_launch(function, call, outermost.recorder != nullptr);
    if (function.effect == Effect::free) on_freed(static_cast<const cuMemFree_v2_params*>(call.functionParams)->dptr);
    if (instantiates(function.effect)) on_instantiation_begun();
    return;
  }
  if (function.read_launch != nullptr && inspects()) inspect_after_launch(call, status_of(call) == 0);
  if (instantiates(function.effect)) on_instantiation_ended(status_of(call) == 0);
  if (function.effect != Effect::none && status_of(call) == 0) learn_from_success(function.effect, call.functionParams);
  if (function.event_use != EventUse::none && outermost.recorder != nullptr && status_of(call) == 0)
    outermost.awaited = follow_event(function.event_use, call);
  if (outermost.function == &function && outermost.correlation == call.correlationId)
    leave(std::exchange(outermost, {}), api, call);
  if (function.heard_from != Hearing::all && spool::wants_beats() && !may_capture()) beat_after(function, call);
}

// Instantiating a graph creates nodes too, but not inside a launch, nor inside an operator that is being captured.
void on_graph_node_created(const CUpti_GraphData& graph) {
  forget_if_of_earlier_subscription(open_call);
  open_call.captured = true;
  const bool is_work = graph.nodeType == CU_GRAPH_NODE_TYPE_KERNEL || graph.nodeType == CU_GRAPH_NODE_TYPE_MEMCPY ||
                       graph.nodeType == CU_GRAPH_NODE_TYPE_MEMSET;
  if (open_call.function != nullptr ? starts_work(open_call.function->role) : is_work) on_node_captured(graph.node);
}

bool has_launched() { return launched; }

void on_process_exit() {
  end_capture_range();
  finish_learning_devices();
  flushed_for_the_last_time = true;
}

}  // namespace ridgeline::cuda
