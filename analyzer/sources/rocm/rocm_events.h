// What rocprofv3 records, whether it wrote JSON or a rocpd database.
#pragma once

#include "analyzer/base/json.h"
#include "analyzer/sources/common/foreign_trace.h"

namespace ridgeline {

// From rocprofiler-sdk's description of an agent.
Device device_of_agent(const Json& agent, const std::string& host);

struct RocmKernel {
  std::string name;
  int64_t registers = kUnknown;

  RocmKernel() = default;
  RocmKernel(std::string_view symbol, int64_t vector_registers, int64_t accumulators);
};

struct RocmWork {
  ForeignTrace::Times times;
  int64_t device;
  int64_t stream;
  int64_t correlation;
};

// `shape` has its grid in threads.
void add_rocm_kernel(ForeignTrace& trace, const RocmWork& work, const RocmKernel& kernel, LaunchShape shape);

struct RocmCopy {
  std::string_view operation;  // "MEMORY_COPY_HOST_TO_DEVICE"
  int64_t bytes;
  // Of the GPUs at its ends; unknown for the host.
  int64_t from;
  int64_t to;
};
// It runs on the GPU that sends, or else on the one that receives, whatever `work` says.
void add_rocm_copy(ForeignTrace& trace, RocmWork work, const RocmCopy& copy);

struct RocmCall {
  ForeignTrace::Times times;
  int64_t tid;
  std::string_view kind;  // "HIP_RUNTIME_API"
  std::string_view name;
  std::string_view message;  // of ROCTx
  int64_t correlation;
};
void add_rocm_call(ForeignTrace& trace, const RocmCall& call);

}  // namespace ridgeline
