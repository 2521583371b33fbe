#include "collector/cuda/activities.h"

#include <cstdlib>
#include <mutex>
#include <utility>

#include "collector/cuda/conditional_graphs.h"
#include "collector/cuda/devices.h"
#include "collector/cuda/footprints.h"
#include "collector/cuda/graph_nodes.h"
#include "collector/cuda/inspection/inspector.h"
#include "collector/cuda/kernel_arguments.h"
#include "collector/cuda/lingering.h"
#include "collector/cuda/local_memory.h"
#include "collector/spool/session.h"
#include "collector/spool/thread.h"
#include "schemas/cupti_codes.h"

// Later CUPTI releases only append to a record, so each is read through its CUDA 12 layout.
namespace ridgeline::cuda {
namespace {

constexpr std::array kWorkKinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_OVERHEAD};

// What older headers lack. CUPTI has it from 12.8, for Blackwell's decompression engine.
constexpr auto kDecompressionKind = static_cast<CUpti_ActivityKind>(54);
struct Decompression {
  CUpti_ActivityKind kind;
  uint32_t deviceId, contextId, streamId, channel, channelType, correlationId, operations;
  uint64_t sourceBytes;
  void* reserved;
  uint64_t start, end;
  static constexpr uint64_t graphNodeId = 0, graphId = 0;
};

// CUpti_ActivityOverhead3, from 12.4, which brought the first kind that has details.
constexpr uint32_t kFirstOverheadWithDetails = 6 << 16;
struct DetailedOverhead {
  CUpti_ActivityOverhead common;
  uint32_t correlation, reserved;
  void* details;  // ours to free
};

struct Switch {
  std::mutex mutex;
  std::atomic<bool> enabled{false};
  std::atomic<bool> stopped{false};  // for good, whatever a call still in progress asks
  bool is_suspended = false;
};

bool is_timed(uint64_t start, uint64_t end) { return start != 0 && end >= start; }

void describe_arguments(uint32_t correlation, std::string& description) {
  const std::string arguments =
      (wants_arguments() ? take_arguments(correlation) : "") + footprint_of_launch(correlation);
  if (arguments.empty()) return;
  spool::pack_text(description, "");
  spool::pack_text(description, "");
  description += arguments;
}

template <class Activity>
void write_work(const Activity& activity, const spool::WorkDescription& what, std::string_view name, int64_t bytes) {
  if (take_if_unrecorded(activity.correlationId)) return;
  const bool timed = is_timed(activity.start, activity.end);
  const bool in_graph = activity.graphNodeId != 0;
  spool::Work record{.stream = activity.streamId,
                     .start_ns = timed ? static_cast<int64_t>(activity.start) : spool::now_ns(),
                     .end_ns = timed ? static_cast<int64_t>(activity.end) : kUnknown,
                     .correlation = activity.correlationId,
                     .bytes = bytes,
                     .graph_node = in_graph ? static_cast<int64_t>(activity.graphNodeId) : kUnknown,
                     .graph = in_graph ? static_cast<int64_t>(activity.graphId) : kUnknown};
  std::string description;
  description.reserve(sizeof(what) + sizeof(uint32_t) + name.size());
  spool::pack(description, what);
  spool::pack_text(description, name);
  if (what.kind == WorkKind::kernel) describe_arguments(activity.correlationId, description);
  const std::shared_ptr<const std::string> operators = in_graph ? operators_of_node(activity.graphNodeId) : nullptr;
  spool::this_thread().stream.append(
      record, {{&record.description, description},
               {&record.device, device_description(activity.deviceId)},
               {&record.captured_operators, operators != nullptr ? std::string_view(*operators) : ""}});
}

template <class Copy>
void write_copy(const Copy& copy) {
  const MemoryKind memory = memory_of_copy(memory_of_cupti_kind(copy.srcKind), memory_of_cupti_kind(copy.dstKind));
  write_work(copy, {.kind = WorkKind::memcpy, .direction = direction_of_cupti_copy(copy.copyKind), .memory = memory},
             {}, static_cast<int64_t>(copy.bytes));
}

void write_memset(const CUpti_ActivityMemset4& memset) {
  write_work(memset, {.kind = WorkKind::memset, .memory = memory_of_cupti_kind(memset.memoryKind)}, {},
             static_cast<int64_t>(memset.bytes));
}

void write_decompression(const Decompression& work) {
  write_work(work, {.kind = WorkKind::memcpy}, "Decompress", static_cast<int64_t>(work.sourceBytes));
}

void write_allocation(const CUpti_ActivityMemory3& memory) {
  // Managed memory may live on the host, and host memory does.
  if (memory_of_cupti_kind(memory.memoryKind) != MemoryKind::device) return;
  const auto bytes = static_cast<int64_t>(memory.bytes);
  const bool is_release = memory.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
  spool::Allocation record{.time_ns = static_cast<int64_t>(memory.timestamp),
                           .address = static_cast<int64_t>(memory.address),
                           .bytes = is_release ? -bytes : bytes,
                           .context = memory.contextId};
  spool::this_thread().stream.append(record, {{&record.device, device_description(memory.deviceId)}});
}

void write_overhead(const CUpti_ActivityOverhead& overhead) {
  if (overhead.overheadKind >= kFirstOverheadWithDetails)
    std::free(reinterpret_cast<const DetailedOverhead&>(overhead).details);
  // Flushing happens on our own thread, and delays nothing.
  if (overhead.overheadKind == CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH || !is_timed(overhead.start, overhead.end))
    return;
  spool::Overhead record{.start_ns = static_cast<int64_t>(overhead.start),
                         .end_ns = static_cast<int64_t>(overhead.end)};
  spool::this_thread().stream.append(record, {{&record.name, name_of_cupti_overhead(overhead.overheadKind)}});
}

}  // namespace

void start_activities() {
  enlarge_conditional_buffer();
  // Allocations are followed even while not recording, or the memory in use would be wrong afterwards.
  const CUptiResult result = cupti().enable(CUPTI_ACTIVITY_KIND_MEMORY2);
  if (result != CUPTI_SUCCESS) throw Unavailable(explain(result));
  trace_work(spool::recording());
}

void trace_work(bool enabled) {
  auto& state = spool::immortal<Switch>();
  if (state.enabled.load(std::memory_order_acquire) == enabled) return;
  const std::lock_guard lock(state.mutex);
  if (state.enabled == enabled || (enabled && state.stopped)) return;
  for (const CUpti_ActivityKind kind : kWorkKinds) {
    const CUptiResult result = enabled ? cupti().enable(kind) : cupti().disable(kind);
    if (enabled && result != CUPTI_SUCCESS) spool::note(Anomaly::cupti_failed, explain(result));
  }
  // Older releases refuse it.
  (enabled ? cupti().enable : cupti().disable)(kDecompressionKind);
  state.enabled = enabled;
}

bool traces_work() { return spool::immortal<Switch>().enabled; }

void suspend_kernel_records(bool suspended) {
  auto& state = spool::immortal<Switch>();
  const std::lock_guard lock(state.mutex);
  if (std::exchange(state.is_suspended, suspended) == suspended || !state.enabled) return;
  const CUptiResult result = (suspended ? cupti().disable : cupti().enable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  if (result != CUPTI_SUCCESS) spool::note(Anomaly::cupti_failed, explain(result));
}

void stop_activities() {
  spool::immortal<Switch>().stopped = true;
  trace_work(false);
  cupti().disable(CUPTI_ACTIVITY_KIND_MEMORY2);
}

void write_context_end(CUcontext context) {
  uint32_t ordinal = 0;
  uint32_t id = 0;
  if (cupti().device_id(context, &ordinal) != CUPTI_SUCCESS || cupti().context_id(context, &id) != CUPTI_SUCCESS)
    return;
  spool::Allocation record{.time_ns = spool::now_ns(), .address = kUnknown, .context = id};
  spool::this_thread().stream.append(record, {{&record.device, device_description(ordinal)}});
}

void write_kernel(const CUpti_ActivityKernel9& kernel) {
  const std::string_view symbol = kernel.name != nullptr ? kernel.name : "";
  const LaunchShape shape{.grid = {kernel.gridX, kernel.gridY, kernel.gridZ},
                          .block = {kernel.blockX, kernel.blockY, kernel.blockZ},
                          .registers = kernel.registersPerThread,
                          .shared_bytes = int64_t{kernel.staticSharedMemory} + kernel.dynamicSharedMemory,
                          .local_bytes = local_bytes_of(symbol, kernel.registersPerThread),
                          .shared_carveout_percent = kernel.isSharedMemoryCarveoutRequested != 0
                                                         ? kernel.sharedMemoryCarveoutRequested
                                                         : kUnknown};
  write_work(kernel, {.kind = WorkKind::kernel, .shape = shape}, symbol, kUnknown);
  count_if_conditional(kernel);
}

void write_activity(const CUpti_Activity& activity) {
  if (activity.kind == kDecompressionKind) return write_decompression(reinterpret_cast<const Decompression&>(activity));
  switch (activity.kind) {
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      if (const auto& kernel = reinterpret_cast<const CUpti_ActivityKernel9&>(activity);
          !inspects() || inspect_record(kernel))
        write_kernel(kernel);
      return;
    case CUPTI_ACTIVITY_KIND_MEMCPY: return write_copy(reinterpret_cast<const CUpti_ActivityMemcpy5&>(activity));
    case CUPTI_ACTIVITY_KIND_MEMCPY2: return write_copy(reinterpret_cast<const CUpti_ActivityMemcpyPtoP4&>(activity));
    case CUPTI_ACTIVITY_KIND_MEMSET: return write_memset(reinterpret_cast<const CUpti_ActivityMemset4&>(activity));
    case CUPTI_ACTIVITY_KIND_MEMORY2: return write_allocation(reinterpret_cast<const CUpti_ActivityMemory3&>(activity));
    case CUPTI_ACTIVITY_KIND_OVERHEAD: return write_overhead(reinterpret_cast<const CUpti_ActivityOverhead&>(activity));
    default: return;
  }
}

}  // namespace ridgeline::cuda
