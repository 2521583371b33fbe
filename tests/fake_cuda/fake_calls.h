// What a CUDA program does, as the collector would see it.
#pragma once

#include "fake_gpu.h"

inline constexpr FakeFunction kScale{"_Z5scaleIfEvPT_i", 40, 16};
inline constexpr uint64_t kKernelNs = 100;

inline uint32_t correlation = 0;

inline void notify_resource(CUpti_CallbackIdResource id, void* descriptor = nullptr) {
  const CUpti_ResourceData data{.resourceDescriptor = descriptor};
  fake_gpu().notify(CUPTI_CB_DOMAIN_RESOURCE, id, &data);
}

inline void initialize() {
  cuInit(0);
  notify_resource(CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
}

template <class Record>
Record work(CUpti_ActivityKind kind, uint64_t duration_ns) {
  Record record{};
  record.kind = kind;
  record.start = fake_gpu().now();
  record.end = record.start + duration_ns;
  record.streamId = 7;
  record.correlationId = correlation;
  return record;
}

inline CUpti_ActivityKernel9 kernel_record() {
  auto kernel = work<CUpti_ActivityKernel9>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, kKernelNs);
  kernel.name = kScale.symbol;
  kernel.gridX = 2, kernel.gridY = 3, kernel.gridZ = 4;
  kernel.blockX = 32, kernel.blockY = 2, kernel.blockZ = 1;
  kernel.registersPerThread = kScale.registers;
  kernel.staticSharedMemory = 1000;
  kernel.dynamicSharedMemory = 24;
  return kernel;
}

// Through the runtime, which calls the driver.
inline void launch_call(const std::function<void()>& in_driver = {}, int status = 0) {
  ++correlation;
  fake_gpu().call(
      "cudaLaunchKernel", correlation,
      [&] { fake_gpu().call("cuLaunchKernel", correlation, in_driver, status, &kScale); }, status);
}

inline void launch(long count) {
  for (long i = 0; i < count; ++i) {
    launch_call();
    fake_gpu().add(kernel_record());
  }
}

// Nodes are numbered from 1 as they are captured, and their clones, which run, from 101.
inline void notify_node(CUpti_CallbackIdResource id, uint64_t node, uint64_t original = 0) {
  CUpti_GraphData graph{.node = reinterpret_cast<CUgraphNode>(&node),
                        .originalNode = reinterpret_cast<CUgraphNode>(&original)};
  notify_resource(id, &graph);
}

inline void capture_node(uint64_t node) {
  launch_call([&] { notify_node(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, node); });
}

inline void replay(long nodes) {
  fake_gpu().call("cudaGraphLaunch", ++correlation);
  for (long i = 1; i <= nodes; ++i) {
    CUpti_ActivityKernel9 kernel = kernel_record();
    kernel.graphId = 5, kernel.graphNodeId = 100 + i;
    fake_gpu().add(kernel);
  }
}
