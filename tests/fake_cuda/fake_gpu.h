// A stand-in for the driver and CUPTI, so that the real CUDA collector can be fed records without a GPU.
#pragma once

#include <cupti.h>

#include <array>
#include <atomic>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string_view>

// A function's callback id is its position here.
inline constexpr std::array kFakeFunctions{"",
                                           "cudaLaunchKernel_v7000",
                                           "cudaGraphLaunch_v10000",
                                           "cudaMemcpyAsync_ptsz_v7000",
                                           "cudaMemset_v3020",
                                           "cudaDeviceSynchronize_v3020",
                                           "cudaProfilerStart_v4000",
                                           "cudaProfilerStop_v4000",
                                           "cudaGetDevice_v3020",
                                           "cudaStreamBeginCapture_v10000",
                                           "cudaStreamEndCapture_v10000",
                                           "cuLaunchKernel",
                                           "__cudaLaunchKernel_v13000",
                                           "cudaExecutionCtxSynchronize_v13010",
                                           "cuMemBatchDecompressAsync",
                                           "cudaGraphInstantiate_v12000",
                                           "cuGraphInstantiateWithFlags",
                                           "cuGraphInstantiateWithParams_ptsz",
                                           "cuGraphConditionalHandleCreate",
                                           "cuMemAlloc_v2",
                                           "cuMemFree_v2",
                                           "cuDriverGetVersion",
                                           "cuEventRecord",
                                           "cuStreamWaitEvent"};

inline bool is_of_runtime(std::string_view function) {
  return function.starts_with("cuda") || function.starts_with("__cuda");
}

// What the fake driver takes for a CUfunction.
struct FakeFunction {
  const char* symbol;
  int registers;
  int local_bytes;
};

struct FakeGpu {
  mutable std::recursive_mutex mutex;
  CUpti_CallbackFunc subscriber = nullptr;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> callbacks;
  std::atomic<bool> is_unsubscribed = false;
  std::set<CUpti_ActivityKind> kinds;
  CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;
  CUpti_TimestampCallbackFunc clock = nullptr;
  size_t kernel_record_bytes = 0;  // depends on the CUPTI that was loaded

  uint8_t* buffer = nullptr;
  size_t buffer_bytes = 0;
  size_t used_bytes = 0;

  // For cases to set.
  int driver_version = 13000;
  bool has_other_subscriber = false;
  bool is_busy = false;  // only a forced flush then delivers the buffer
  size_t dropped_records = 0;

  // What the profilers see of the running kernel.
  const std::map<std::string_view, double>* metrics = nullptr;
  std::function<void(bool is_graph)> on_launch;
  bool samples_stalls = false;

  [[nodiscard]] uint64_t now() const { return clock != nullptr ? clock() : 0; }
  [[nodiscard]] size_t size_of(CUpti_ActivityKind kind) const;
  void deliver();
  void notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) const;
  // Runs `body` between the callbacks of the function whose name starts so.
  void call(std::string_view name, uint32_t correlation, const std::function<void()>& body = {}, int status = 0,
            const FakeFunction* launched = nullptr, const void* other_parameters = nullptr) const;
  void add_bytes(CUpti_ActivityKind kind, const void* record, size_t bytes);

  template <class Record>
  void add(const Record& record) {
    add_bytes(record.kind, &record, sizeof(record));
  }
};

FakeGpu& fake_gpu();
