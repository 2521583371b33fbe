// CUDA programs as the collector would see them.
#include "cases.h"

#include <dlfcn.h>
#include <malloc.h>

#include <bit>
#include <thread>
#include "fake_calls.h"

namespace {

void copy(uint8_t kind, uint8_t source, uint8_t destination, uint64_t bytes) {
  fake_gpu().call("cudaMemcpyAsync", ++correlation);
  auto record = work<CUpti_ActivityMemcpy5>(CUPTI_ACTIVITY_KIND_MEMCPY, 1000);
  record.copyKind = kind, record.srcKind = source, record.dstKind = destination, record.bytes = bytes;
  fake_gpu().add(record);
}

void allocate(CUpti_ActivityMemoryOperationType operation, CUpti_ActivityMemoryKind memory, uint64_t bytes) {
  CUpti_ActivityMemory3 record{};
  record.kind = CUPTI_ACTIVITY_KIND_MEMORY2, record.memoryOperationType = operation, record.memoryKind = memory;
  record.bytes = bytes, record.address = bytes, record.timestamp = fake_gpu().now(), record.contextId = 1;
  fake_gpu().add(record);
}

void everything(long) {
  initialize();
  fake_gpu().call("cudaGetDevice", ++correlation);
  allocate(CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, 3000);
  allocate(CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION, CUPTI_ACTIVITY_MEMORY_KIND_PINNED, 90'000);
  allocate(CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, 500);
  allocate(CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, 3000);
  copy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, 1000);
  copy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, CUPTI_ACTIVITY_MEMORY_KIND_PINNED, 2000);
  copy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOA, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, CUPTI_ACTIVITY_MEMORY_KIND_ARRAY, 3000);
  fake_gpu().call("cudaMemcpyAsync", ++correlation);  // of no bytes
  fake_gpu().call("cudaMemset", ++correlation);
  auto memset = work<CUpti_ActivityMemset4>(CUPTI_ACTIVITY_KIND_MEMSET, 10);
  memset.bytes = 64, memset.memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
  fake_gpu().add(memset);
  launch(2);
  launch_call({}, CUDA_ERROR_INVALID_VALUE);
  fake_gpu().call("cudaDeviceSynchronize", ++correlation);
  notify_resource(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
}

void graph(long nodes) {
  initialize();
  for (long node = 1; node <= nodes; ++node) capture_node(node);
  replay(nodes);
  replay(nodes);
}

// With a driver of this version. Prints the size of the records that the chosen CUPTI writes.
void storm(long driver_version) {
  fake_gpu().driver_version = static_cast<int>(driver_version);
  if (const char* own_copy = std::getenv("OWN_CUPTI")) dlopen(own_copy, RTLD_NOW);
  initialize();
  launch(12'000);
  std::printf("%zu\n", fake_gpu().kernel_record_bytes);
}

// As fast as an H200 takes empty kernels under CUPTI.
void paced_storm(long count) {
  constexpr std::chrono::nanoseconds kPeriod{6400};
  initialize();
  for (auto next = std::chrono::steady_clock::now(); count > 0; --count) {
    launch(1);
    for (next += kPeriod; std::chrono::steady_clock::now() < next;) {
    }
  }
}

void losses(long) {
  initialize();
  fake_gpu().dropped_records = 3;
  launch(1);
  launch_call();
  launch_call();
  CUpti_ActivityKernel9 untimed = kernel_record();
  untimed.start = untimed.end = 0;
  fake_gpu().add(untimed);
  ++correlation;
  fake_gpu().add(kernel_record());
}

void set_busy() {
  const std::lock_guard lock(fake_gpu().mutex);
  fake_gpu().is_busy = true;
}

void die_busy(long signal) {
  initialize();
  launch(5);
  fake_gpu().deliver();
  set_busy();
  launch(3);
  die(signal);
}

void die_drained(long signal) {
  initialize();
  launch(5);
  sleep_ms(200);
  die(signal);
}

// A kernel that is reported long after later ones, and with no warning.
void straggler(long) {
  initialize();
  launch_call();
  CUpti_ActivityKernel9 late = kernel_record();
  late.streamId = 8;
  sleep_ms(50);
  launch(4);
  late.end = fake_gpu().now() + kKernelNs;
  sleep_ms(2000);
  fake_gpu().add(late);
}

void capture_ranges(long count) {
  initialize();
  for (long i = 0; i < count; ++i) {
    launch(100);
    fake_gpu().call("cudaProfilerStart", ++correlation);
    launch(7);
    fake_gpu().call("cudaProfilerStop", ++correlation);
  }
  launch(100);
}

// Nearly always inside a call.
void waits(long milliseconds) {
  initialize();
  tick_until_input_ends(0, [&] {
    launch(1);
    fake_gpu().call("cudaDeviceSynchronize", ++correlation,
                    [&] { std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds)); });
  });
}

void hang(long) {
  initialize();
  fake_gpu().call("cudaDeviceSynchronize", ++correlation, [] { die(SIGKILL); });
}

void other_profiler(long) {
  fake_gpu().has_other_subscriber = true;
  initialize();
  launch(1);
}

// One kernel that counters can measure, and then one that is too short for them.
void long_and_short(long milliseconds) {
  initialize();
  sleep_ms(300);
  launch_call();
  CUpti_ActivityKernel9 kernel = kernel_record();
  kernel.gridX = 1000, kernel.end = kernel.start + milliseconds * 1'000'000;
  sleep_ms(milliseconds + 10);
  fake_gpu().add(kernel);
  launch(1);
  sleep_ms(10);
}

void instantiate(std::string_view function, const void* parameters, int status = 0) {
  ++correlation;
  fake_gpu().call(
      "cudaGraphInstantiate", correlation,
      [&] { fake_gpu().call(function, correlation, {}, status, nullptr, parameters); }, status);
}

void load_module(std::string_view code) {
  CUpti_ModuleResourceData module{.cubinSize = code.size(), .pCubin = code.data()};
  notify_resource(CUPTI_CBID_RESOURCE_MODULE_LOADED, &module);
}

// Each way but 0 lets the GPU launch work. All come before cudaProfilerStart.
void device_launches(long way) {
  using namespace std::string_view_literals;
  initialize();
  const auto flags_if = [&](long which) -> uint64_t {
    return way == which ? CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH : CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
  };
  const cuGraphInstantiateWithFlags_params with_flags{.flags = flags_if(1)};
  instantiate("cuGraphInstantiateWithFlags", &with_flags);
  CUDA_GRAPH_INSTANTIATE_PARAMS parameters{.flags = flags_if(2)};
  const cuGraphInstantiateWithParams_params with_parameters{.instantiateParams = &parameters};
  instantiate("cuGraphInstantiateWithParams", &with_parameters);
  const cuGraphInstantiateWithParams_params refused{};
  instantiate("cuGraphInstantiateWithParams", &refused, CUDA_ERROR_INVALID_VALUE);
  load_module(way == 3 ? "ELF\0__cudaCDP2LaunchDeviceV2\0"sv : "ELF\0__cudaCDP2GetDevice\0"sv);
  fake_gpu().call("cudaProfilerStart", ++correlation);
  replay(1);
}

// A graph's launch with no work, with or without a condition that explains it.
void idle_graph(long is_conditional) {
  initialize();
  if (is_conditional != 0) fake_gpu().call("cuGraphConditionalHandleCreate", ++correlation);
  replay(0);
}

// One launch of a graph with an ordinary kernel, and a loop of which CUPTI reports this many iterations.
void loop(long iterations) {
  initialize();
  fake_gpu().call("cuGraphConditionalHandleCreate", ++correlation);
  fake_gpu().call("cudaGraphLaunch", ++correlation);
  for (long i = 0; i <= iterations; ++i) {
    CUpti_ActivityKernel9 kernel = kernel_record();
    kernel.graphId = 5, kernel.graphNodeId = i == 0 ? 101 : 102, kernel.completed = i == 0 ? kernel.end : 0;
    fake_gpu().add(kernel);
  }
}

void newer_calls(long) {
  initialize();
  fake_gpu().call("__cudaLaunchKernel", ++correlation);
  fake_gpu().add(kernel_record());
#if CUPTI_API_VERSION >= 26
  fake_gpu().call("cuMemBatchDecompressAsync", ++correlation);
  auto decompression = work<CUpti_ActivityMemDecompress>(CUPTI_ACTIVITY_KIND_MEM_DECOMPRESS, 700);
  decompression.sourceBytes = 5000;
  fake_gpu().add(decompression);
#endif
  fake_gpu().call("cudaExecutionCtxSynchronize", ++correlation);
}

// Prints how many of the blocks of details were not freed. The first record is as short as before CUPTI 12.4.
void overheads(long count) {
  constexpr size_t kDetailBytes = 1 << 20;
  struct Detailed {
    CUpti_ActivityOverhead common;
    uint64_t correlation;
    void* details;
  };
  const auto overhead = [](uint32_t kind) {
    const uint64_t now = fake_gpu().now();
    return CUpti_ActivityOverhead{.kind = CUPTI_ACTIVITY_KIND_OVERHEAD,
                                  .overheadKind = static_cast<CUpti_ActivityOverheadKind>(kind),
                                  .start = now,
                                  .end = now + 10};
  };
  const auto in_use = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  initialize();
  fake_gpu().add(overhead(1));
  fake_gpu().deliver();
  const size_t before = in_use();
  for (long i = 0; i < count; ++i) {
    void* details = std::malloc(kDetailBytes);
    fake_gpu().add_bytes(CUPTI_ACTIVITY_KIND_OVERHEAD, std::array{Detailed{overhead(6 << 16), 0, details}}.data(),
                         sizeof(Detailed));
  }
  fake_gpu().deliver();
  std::printf("%zu\n", (std::max(in_use(), before) - before) / kDetailBytes);
}

void fatal_error(long) {
  initialize();
  CUpti_StateData data{};
  data.notification.message = "It broke.";
  fake_gpu().notify(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &data);
}

void stream_waits(long) {
  initialize();
  auto* const event = reinterpret_cast<CUevent>(&fake_gpu());
  const auto stream = [](uintptr_t id) { return std::bit_cast<CUstream>(id); };
  const cuEventRecord_params record{event, stream(7)};
  fake_gpu().call("cuEventRecord", 20, {}, 0, nullptr, &record);
  for (const uint32_t id : {7, 9}) {
    const cuStreamWaitEvent_params wait{stream(id), event, 0};
    fake_gpu().call("cuStreamWaitEvent", 20 + id, {}, 0, nullptr, &wait);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run_case({{"everything", everything},
                   {"graph", graph},
                   {"storm", storm},
                   {"paced_storm", paced_storm},
                   {"losses", losses},
                   {"die_busy", die_busy},
                   {"die_drained", die_drained},
                   {"straggler", straggler},
                   {"capture_ranges", capture_ranges},
                   {"waits", waits},
                   {"stream_waits", stream_waits},
                   {"hang", hang},
                   {"long_and_short", long_and_short},
                   {"other_profiler", other_profiler},
                   {"device_launches", device_launches},
                   {"idle_graph", idle_graph},
                   {"loop", loop},
                   {"newer_calls", newer_calls},
                   {"overheads", overheads},
                   {"fatal_error", fatal_error}},
                  argc, argv);
}
