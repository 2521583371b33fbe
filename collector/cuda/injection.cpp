// The entry point named by CUDA_INJECTION64_PATH, and the collector's life from there to the program's exit.
#include <unistd.h>

#include <cstdlib>
#include <mutex>

#include "collector/cuda/activities.h"
#include "collector/cuda/buffers.h"
#include "collector/cuda/calls.h"
#include "collector/cuda/device_launches.h"
#include "collector/cuda/devices.h"
#include "collector/cuda/graph_nodes.h"
#include "collector/cuda/inspection/inspector.h"
#include "collector/cuda/libraries/hooks.h"
#include "collector/cuda/local_memory.h"
#include "collector/cuda/unobserved_pytorch.h"
#include "collector/spool/session.h"
#include "collector/spool/thread.h"

namespace ridgeline::cuda {
namespace {

// A kill loses what CUPTI holds; the promise is that this is no more than the last 200 ms.
constexpr std::chrono::milliseconds kFlushPeriod{100};
static_assert(kFlushPeriod <= spool::kWatchPeriod);

struct Lifetime {
  std::timed_mutex flushing;
  std::atomic<bool> cupti_usable{true};
  pid_t pid = getpid();
  CUpti_SubscriberHandle subscriber = nullptr;
};

// CUPTI finalises itself after this, and must not be called again.
void on_fatal_error(const void* data) {
  spool::immortal<Lifetime>().cupti_usable = false;
  give_up_lent_buffers();
  const auto& notification = static_cast<const CUpti_StateData*>(data)->notification;
  spool::note(Anomaly::cupti_failed, spool::limited(notification.message));
}

void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) learn_device_of(resource.context);
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    if (inspects()) interrupt_inspection();
    write_context_end(resource.context);
  }
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
    spool::control().last_load_ns = spool::now_ns();
    on_module_loaded(module);
    if (inspects()) inspect_module(module);
  }
  if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) on_module_unloaded();
  const auto* graph = static_cast<const CUpti_GraphData*>(resource.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) on_graph_node_created(*graph);
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) on_node_cloned(graph->originalNode, graph->node);
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING) on_node_destroyed(graph->node);
}

void CUPTIAPI on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  spool::guarded([&] {
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API) {
      on_call(domain, id, *static_cast<const CUpti_CallbackData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_STATE && id == CUPTI_CBID_STATE_FATAL_ERROR) {
      on_fatal_error(data);
    }
  });
}

// CUPTI's own periodic flush delivers only full buffers.
bool flush_finished_work() {
  auto& life = spool::immortal<Lifetime>();
  const std::lock_guard lock(life.flushing);
  if (life.cupti_usable && spool::control().phase == spool::Phase::closed) {
    cupti().enable_all_domains(0, life.subscriber);
    stop_activities();
    life.cupti_usable = false;
  }
  if (life.cupti_usable) hear_wanted_calls(life.subscriber);
  if (life.cupti_usable) cupti().flush(0);
  return life.cupti_usable;
}

// Leaves CUPTI as another profiler expects to find it. It is not taken back, since that one may still hold it.
void give_way() {
  auto& life = spool::immortal<Lifetime>();
  if (life.pid != getpid() || life.subscriber == nullptr) return;
  const std::lock_guard lock(life.flushing);
  if (!life.cupti_usable.exchange(false)) return;
  if (inspects()) interrupt_inspection();
  cupti().unsubscribe(life.subscriber);
  stop_activities();
  cupti().flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  give_up_lent_buffers();
  promise_zeroed_buffers(false);
  cupti().register_clock([] {
    return static_cast<uint64_t>(std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1));
  });
  const int64_t since_ms = (spool::now_ns() - spool::control().origin_ns) / 1'000'000;
  spool::note(Anomaly::gave_way_to_profiler, "It was at " + std::to_string(since_ms) + " ms.");
}

// cuptiFinalize is avoided: it races with the program's other threads.
void flush_at_exit() {
  spool::guarded([] {
    auto& life = spool::immortal<Lifetime>();
    if (life.pid != getpid()) return;  // a forked child inherits the handler but not CUDA
    on_process_exit();
    if (has_launched()) note_unobserved_pytorch();
    const std::unique_lock lock(life.flushing, spool::deadline_in(std::chrono::seconds(5)));
    if (!lock || !life.cupti_usable.exchange(false)) return;
    cupti().flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    give_up_lent_buffers();
  });
}

void start() {
  load_cupti();
  auto& life = spool::immortal<Lifetime>();
  const auto require = [](CUptiResult result) {
    if (result != CUPTI_SUCCESS) throw Unavailable(explain(result));
  };
  require(cupti().subscribe(&life.subscriber, on_callback, nullptr));
  require(cupti().register_clock([] { return static_cast<uint64_t>(spool::now_ns()); }));
  register_buffers();
  start_activities();
  for (const CUpti_CallbackId id : {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
                                    CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
                                    CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
                                    CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING}) {
    cupti().enable_callback(1, life.subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  cupti().enable_callback(1, life.subscriber, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
  subscribe_to_calls(life.subscriber);
  hear_wanted_calls(life.subscriber);
  std::atexit(flush_at_exit);
  spool::run_periodically(kFlushPeriod, flush_finished_work);
}

}  // namespace
}  // namespace ridgeline::cuda

// The driver calls this from cuInit. It always reports success, so that the program runs even if it is not recorded.
extern "C" int InitializeInjection() {
  using namespace ridgeline;
  static std::atomic<bool> started{false};
  if (started.exchange(true) || !spool::attach(spool::kCudaCollector)) return 1;
  spool::guarded([] {
    try {
      if (spool::control().phase != spool::Phase::closed) cuda::start();
    } catch (const cuda::Unavailable& problem) {
      spool::note(Anomaly::cuda_not_recorded, problem.what());
    }
  });
  if (spool::control().phase != spool::Phase::closed) {
    spool::guarded(cuda::observe_unobserved_pytorch);
    if (spool::immortal<cuda::Lifetime>().subscriber != nullptr) spool::guarded(cuda::hook_new_libraries);
  }
  return 1;
}

// Called before the program starts torch.profiler.
extern "C" void ridgeline_cuda_give_way() {
  if (ridgeline::spool::attach(ridgeline::spool::kCudaCollector)) ridgeline::spool::guarded(ridgeline::cuda::give_way);
}
