#include "collector/cuda/cupti.h"

#include <dlfcn.h>

#include <cstdlib>

#include "collector/cuda/search/cupti_search.h"
#include "collector/spool/session.h"

namespace ridgeline::cuda {
namespace {

template <class Function>
void resolve(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  if (function == nullptr) {
    throw Unavailable(std::string(name) + " is missing; the driver and CUPTI must be from CUDA 12 or later.");
  }
}

}  // namespace

void load_cupti() {
  auto& table = spool::immortal<Cupti>();
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) throw Unavailable("The NVIDIA driver is not loaded as libcuda.so.1.");
  decltype(&cuDriverGetVersion) get_driver_version = nullptr;
  resolve(driver, "cuDriverGetVersion", get_driver_version);
  table.driver = driver;
  resolve(driver, "cuFuncGetAttribute", table.function_attribute);
  resolve(driver, "cuKernelGetAttribute", table.kernel_attribute);

  int driver_version = 0;
  get_driver_version(&driver_version);
  const char* requested = secure_getenv(spool::kCuptiVariable);
  const CuptiSearch found = open_cupti(driver_version, requested != nullptr ? requested : "");
  if (found.library == nullptr) throw Unavailable(found.problem);
  table.path = found.path;
  table.library = found.library;
  resolve(found.library, "cuptiGetResultString", table.result_string);
  resolve(found.library, "cuptiGetCallbackName", table.callback_name);
  resolve(found.library, "cuptiGetDeviceId", table.device_id);
  resolve(found.library, "cuptiGetContextId", table.context_id);
  resolve(found.library, "cuptiGetStreamIdEx", table.stream_id);
  resolve(found.library, "cuptiGetGraphNodeId", table.graph_node_id);
  resolve(found.library, "cuptiSubscribe", table.subscribe);
  resolve(found.library, "cuptiUnsubscribe", table.unsubscribe);
  resolve(found.library, "cuptiEnableCallback", table.enable_callback);
  resolve(found.library, "cuptiEnableAllDomains", table.enable_all_domains);
  resolve(found.library, "cuptiActivityEnable", table.enable);
  resolve(found.library, "cuptiActivityDisable", table.disable);
  resolve(found.library, "cuptiActivitySetAttribute", table.set_attribute);
  resolve(found.library, "cuptiActivityRegisterCallbacks", table.register_buffers);
  resolve(found.library, "cuptiActivityRegisterTimestampCallback", table.register_clock);
  resolve(found.library, "cuptiActivityGetNextRecord", table.next_record);
  resolve(found.library, "cuptiActivityGetNumDroppedRecords", table.dropped_records);
  resolve(found.library, "cuptiActivityFlushAll", table.flush);
}

const Cupti& cupti() { return spool::immortal<Cupti>(); }

std::string explain(CUptiResult result) {
  const char* name = nullptr;
  cupti().result_string(result, &name);
  std::string text = cupti().path + " gave " + (name != nullptr ? name : std::to_string(result)) + ".";
  switch (result) {
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
      return text + " Another profiler is attached to the program; run it under one at a time.";
    case CUPTI_ERROR_NOT_INITIALIZED:
    case CUPTI_ERROR_INVALID_DEVICE:
      return text + " It may be too new for the driver or too old for the GPU; choose another with --cupti.";
    default: return text;
  }
}

}  // namespace ridgeline::cuda
