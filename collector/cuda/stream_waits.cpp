#include "collector/cuda/stream_waits.h"

#include <mutex>
#include <unordered_map>

#include "collector/spool/session.h"

namespace ridgeline::cuda {
namespace {

// Destroyed events are not followed, since the driver hands their addresses out again.
constexpr size_t kMostEvents = 1 << 18;

struct RecordedEvents {
  std::mutex mutex;
  std::unordered_map<CUevent, AwaitedEvent> by_handle;
};

}  // namespace

std::optional<uint32_t> number_of_stream(CUstream stream, const CUpti_CallbackData& call) {
  const bool is_per_thread = call.functionName != nullptr && std::string_view(call.functionName).ends_with("_ptsz");
  uint32_t number = 0;
  if (cupti().stream_id(call.context, stream, is_per_thread ? 1 : 0, &number) != CUPTI_SUCCESS) return std::nullopt;
  return number;
}

EventUse event_use_of(std::string_view name) {
  if (name == "cuEventRecord" || name == "cuEventRecordWithFlags") return EventUse::record;
  return name == "cuStreamWaitEvent" ? EventUse::wait : EventUse::none;
}

std::optional<AwaitedEvent> follow_event(EventUse use, const CUpti_CallbackData& call) {
  const auto* record = static_cast<const cuEventRecord_params*>(call.functionParams);
  const auto* wait = static_cast<const cuStreamWaitEvent_params*>(call.functionParams);
  const std::optional<uint32_t> stream =
      number_of_stream(use == EventUse::record ? record->hStream : wait->hStream, call);
  if (!stream) return std::nullopt;
  auto& events = spool::immortal<RecordedEvents>();
  const std::lock_guard lock(events.mutex);
  if (use == EventUse::record) {
    if (events.by_handle.size() >= kMostEvents) events.by_handle.clear();
    events.by_handle[record->hEvent] = {0, *stream, call.correlationId};
    return std::nullopt;
  }
  const auto found = events.by_handle.find(wait->hEvent);
  if (found == events.by_handle.end() || found->second.stream == *stream) return std::nullopt;
  return AwaitedEvent{*stream, found->second.stream, found->second.correlation};
}

}  // namespace ridgeline::cuda
