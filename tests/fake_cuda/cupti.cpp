// Built as libcupti.so.12 and libcupti.so.13, whose kernel records differ in size.
#include <utility>

#include "fake_gpu.h"

namespace {

template <class Change>
CUptiResult locked(const Change& change) {
  const std::lock_guard lock(fake_gpu().mutex);
  change(fake_gpu());
  return CUPTI_SUCCESS;
}

}  // namespace

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** text) {
  return locked([&](FakeGpu&) { *text = "a fake error"; });
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  if (id >= kFakeFunctions.size()) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = kFakeFunctions.at(id);
  return is_of_runtime(*name) == (domain == CUPTI_CB_DOMAIN_RUNTIME_API) ? CUPTI_SUCCESS
                                                                         : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetDeviceId(CUcontext /*context*/, uint32_t* id) {
  return locked([&](FakeGpu&) { *id = 0; });
}

CUptiResult cuptiGetContextId(CUcontext /*context*/, uint32_t* id) {
  return locked([&](FakeGpu&) { *id = 1; });
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* /*user*/) {
  if (fake_gpu().has_other_subscriber) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  return locked([&](FakeGpu& gpu) {
    *handle = reinterpret_cast<CUpti_SubscriberHandle>(&gpu);
    gpu.subscriber = callback;
    gpu.kernel_record_bytes = KERNEL_RECORD_BYTES;
  });
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  return locked([&](FakeGpu& gpu) {
    gpu.is_unsubscribed = true;
    gpu.callbacks.clear();
  });
}

// A stream's handle is its id.
CUptiResult cuptiGetStreamIdEx(CUcontext /*context*/, CUstream stream, uint8_t /*is_per_thread*/, uint32_t* id) {
  return locked([&](FakeGpu&) { *id = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(stream)); });
}

// A node's handle points to its id.
CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t* id) {
  return locked([&](FakeGpu&) { *id = *reinterpret_cast<const uint64_t*>(node); });
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle /*handle*/, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  return locked([&](FakeGpu& gpu) {
    gpu.callbacks.erase({domain, id});
    if (enable != 0) gpu.callbacks.emplace(domain, id);
  });
}

CUptiResult cuptiEnableAllDomains(uint32_t /*enable*/, CUpti_SubscriberHandle /*handle*/) { return CUPTI_SUCCESS; }

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && fake_gpu().samples_stalls) return CUPTI_ERROR_NOT_COMPATIBLE;
  return locked([&](FakeGpu& gpu) { gpu.kinds.insert(kind); });
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  return locked([&](FakeGpu& gpu) { gpu.kinds.erase(kind); });
}

// Like releases before 12.9, it knows no attribute after the ninth.
CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute which, size_t* /*size*/, void* /*value*/) {
  return which <= 9 ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  return locked([&](FakeGpu& gpu) {
    gpu.request_buffer = request;
    gpu.complete_buffer = complete;
  });
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  return locked([&](FakeGpu& gpu) { gpu.clock = clock; });
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t valid_bytes, CUpti_Activity** record) {
  uint8_t* next =
      *record != nullptr ? reinterpret_cast<uint8_t*>(*record) + fake_gpu().size_of((*record)->kind) : buffer;
  if (next >= buffer + valid_bytes) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*stream*/, size_t* dropped) {
  return locked([&](FakeGpu& gpu) { *dropped = std::exchange(gpu.dropped_records, 0); });
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
  return locked([&](FakeGpu& gpu) {
    if (!gpu.is_busy || flags == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) gpu.deliver();
  });
}
