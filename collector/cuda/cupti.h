// The parts of CUPTI and the driver that the collector calls, resolved at run time.
#pragma once

#include <cuda.h>
#include <cupti.h>

#include <stdexcept>
#include <string>

namespace ridgeline::cuda {

// Why CUDA cannot be recorded, with the remedy.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Cupti {
  std::string path;
  decltype(&cuptiGetResultString) result_string;
  decltype(&cuptiGetCallbackName) callback_name;
  decltype(&cuptiGetDeviceId) device_id;
  decltype(&cuptiGetContextId) context_id;
  decltype(&cuptiGetGraphNodeId) graph_node_id;
  decltype(&cuptiSubscribe) subscribe;
  decltype(&cuptiUnsubscribe) unsubscribe;
  decltype(&cuptiEnableCallback) enable_callback;
  decltype(&cuptiEnableAllDomains) enable_all_domains;
  decltype(&cuptiActivityEnable) enable;
  decltype(&cuptiActivityDisable) disable;
  decltype(&cuptiActivitySetAttribute) set_attribute;
  decltype(&cuptiActivityRegisterCallbacks) register_buffers;
  decltype(&cuptiActivityRegisterTimestampCallback) register_clock;
  decltype(&cuptiActivityGetNextRecord) next_record;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records;
  decltype(&cuptiActivityFlushAll) flush;

  decltype(&cuDeviceGet) device;
  decltype(&cuDeviceGetName) device_name;
  decltype(&cuDeviceGetUuid_v2) device_uuid;
  decltype(&cuDeviceTotalMem_v2) device_memory;
  decltype(&cuDeviceGetAttribute) device_attribute;
  decltype(&cuFuncGetAttribute) function_attribute;
  decltype(&cuKernelGetAttribute) kernel_attribute;
};

// Throws Unavailable.
void load_cupti();
const Cupti& cupti();
std::string explain(CUptiResult result);

}  // namespace ridgeline::cuda
