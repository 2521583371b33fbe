// The parts of CUPTI and the driver that the collector calls, resolved at run time.
#pragma once

#include <cuda.h>
#include <cupti.h>

#include <string>

#include "collector/cuda/driver/library.h"

namespace ridgeline::cuda {

struct Cupti {
  std::string path;
  void* library;
  decltype(&cuptiGetResultString) result_string;
  decltype(&cuptiGetCallbackName) callback_name;
  decltype(&cuptiGetDeviceId) device_id;
  decltype(&cuptiGetContextId) context_id;
  decltype(&cuptiGetStreamIdEx) stream_id;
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

  void* driver;
  decltype(&cuFuncGetAttribute) function_attribute;
  decltype(&cuKernelGetAttribute) kernel_attribute;
};

// Throws Unavailable.
void load_cupti();
const Cupti& cupti();
std::string explain(CUptiResult result);

}  // namespace ridgeline::cuda
