// Built as libcuda.so.1. It also holds the fake's state, which exists before any CUPTI is loaded.
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <utility>

#include "fake_gpu.h"

namespace {

// CUPTI does not support calls to the driver from its callbacks. Only entry to a launch is free of the driver's locks.
enum class Site { program, launch_entry, other_callback };
thread_local Site site = Site::program;

void run_at(Site where, const std::function<void()>& callback) {
  const Site outer = std::exchange(site, where);
  callback();
  site = outer;
}

void require_at_most(Site allowed) {
  if (site > allowed) std::abort();
}

}  // namespace

FakeGpu& fake_gpu() {
  static auto* const gpu = new FakeGpu;
  return *gpu;
}

size_t FakeGpu::size_of(CUpti_ActivityKind kind) const {
  return kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ? kernel_record_bytes : 160;
}

void FakeGpu::deliver() {
  const std::lock_guard lock(mutex);
  if (buffer != nullptr)
    run_at(Site::other_callback, [&] { complete_buffer(nullptr, 0, buffer, buffer_bytes, used_bytes); });
  buffer = nullptr;
}

void FakeGpu::notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) const {
  std::unique_lock lock(mutex);
  if (!callbacks.contains({domain, id})) return;
  lock.unlock();
  const bool is_launch_entry = domain == CUPTI_CB_DOMAIN_DRIVER_API &&
                               std::string_view(kFakeFunctions.at(id)) == "cuLaunchKernel" &&
                               static_cast<const CUpti_CallbackData*>(data)->callbackSite == CUPTI_API_ENTER;
  run_at(is_launch_entry ? Site::launch_entry : Site::other_callback, [&] { subscriber(nullptr, domain, id, data); });
}

void FakeGpu::call(std::string_view name, uint32_t correlation, const std::function<void()>& body, int status,
                   const FakeFunction* launched, const void* other_parameters) const {
  const auto* found =
      std::ranges::find_if(kFakeFunctions, [&](std::string_view full) { return full.starts_with(name); });
  const auto id = static_cast<CUpti_CallbackId>(found - kFakeFunctions.begin());
  const auto domain = is_of_runtime(name) ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
  // A kernel's arguments are a pointer and ten times the correlation id.
  const void* pointer = this;
  auto count = static_cast<int>(10 * correlation);
  std::array<void*, 2> arguments{static_cast<void*>(&pointer), &count};
  const cuLaunchKernel_params parameters{.f = reinterpret_cast<CUfunction>(const_cast<FakeFunction*>(launched)),
                                         .kernelParams = arguments.data()};
  CUpti_CallbackData data{.callbackSite = CUPTI_API_ENTER,
                          .functionParams = other_parameters != nullptr ? other_parameters : &parameters,
                          .functionReturnValue = &status,
                          .symbolName = launched != nullptr ? launched->symbol : nullptr,
                          .correlationId = correlation};
  const auto is_heard = [&] {
    const std::lock_guard lock(mutex);
    return callbacks.contains({domain, id});
  };
  const bool was_heard = is_heard();
  notify(domain, id, &data);
  if (on_launch && (name == "cuLaunchKernel" || name == "cudaGraphLaunch")) on_launch(name == "cudaGraphLaunch");
  if (body) body();
  // CUPTI would give this thread's later launches wrong correlation ids.
  if (was_heard && !is_heard() && !is_unsubscribed) std::abort();
  data.callbackSite = CUPTI_API_EXIT;
  notify(domain, id, &data);
}

void FakeGpu::add_bytes(CUpti_ActivityKind kind, const void* record, size_t bytes) {
  const std::lock_guard lock(mutex);
  if (!kinds.contains(kind)) return;
  if (used_bytes + size_of(kind) > buffer_bytes) deliver();
  if (buffer == nullptr) {
    size_t most_records = 0;
    request_buffer(&buffer, &buffer_bytes, &most_records);
    used_bytes = 0;
  }
  // The collector promised zeroed buffers.
  if (std::any_of(buffer + used_bytes, buffer + used_bytes + bytes, [](uint8_t byte) { return byte != 0; }))
    std::abort();
  std::memset(buffer + used_bytes, 0xee, size_of(kind));  // fields of a later release
  std::memcpy(buffer + used_bytes, record, bytes);
  used_bytes += size_of(kind);
}

CUresult cuInit(unsigned /*flags*/) {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  void* library = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
  if (library != nullptr) reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() { return CUDA_SUCCESS; }

CUresult cuDriverGetVersion(int* version) {
  *version = fake_gpu().driver_version;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = 1;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  require_at_most(Site::program);
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
  std::snprintf(name, length, "Fake GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  std::memset(uuid, device + 1, sizeof(*uuid));
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice /*device*/) {
  *bytes = size_t{80} << 30;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice /*device*/) {
  require_at_most(Site::program);
  std::map<CUdevice_attribute, int> known{{CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
                                          {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32}};
  if (std::getenv("FAKE_METRICS") != nullptr)
    known.insert(
        {{CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 8000}, {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 2'000'000}});
  if (!known.contains(which)) return CUDA_ERROR_INVALID_VALUE;
  *value = known.at(which);
  return CUDA_SUCCESS;
}

// As for the handles that the runtime passes, only the second of these answers.
CUresult cuFuncGetAttribute(int* /*value*/, CUfunction_attribute /*which*/, CUfunction /*function*/) {
  return CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute which, CUkernel kernel, CUdevice /*device*/) {
  require_at_most(Site::launch_entry);
  const auto& function = *reinterpret_cast<const FakeFunction*>(kernel);
  *value = which == CU_FUNC_ATTRIBUTE_NUM_REGS ? function.registers : function.local_bytes;
  return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction /*function*/, size_t /*position*/, size_t* /*offset*/, size_t* /*size*/) {
  return CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuKernelGetParamInfo(CUkernel /*kernel*/, size_t position, size_t* offset, size_t* size) {
  require_at_most(Site::launch_entry);
  *offset = position * sizeof(void*);
  *size = position == 0 ? sizeof(void*) : sizeof(int);
  return position < 2 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
