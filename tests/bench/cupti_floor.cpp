// For CUDA_INJECTION64_PATH: the least that a timeline can cost. CUPTI traces GPU work and the driver's launches,
// copies and waits, and its records are thrown away.
#include <cupti.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "collector/cuda/driver/library.h"
#include "collector/cuda/search/cupti_search.h"

namespace {

constexpr size_t kBufferBytes = 1 << 20;

void CUPTIAPI lend(uint8_t** buffer, size_t* size, size_t* most_records) {
  *buffer = static_cast<uint8_t*>(std::calloc(kBufferBytes, 1));
  *size = kBufferBytes;
  *most_records = 0;
}

void CUPTIAPI discard(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*size*/, size_t /*used*/) {
  std::free(buffer);
}

void require(CUptiResult result) {
  if (result != CUPTI_SUCCESS) throw std::runtime_error("CUPTI gave error " + std::to_string(result));
}

void start() {
  int driver_version = 0;
  RIDGELINE_SYMBOL(dlopen("libcuda.so.1", RTLD_LAZY), cuDriverGetVersion)(&driver_version);
  const ridgeline::cuda::CuptiSearch found = ridgeline::cuda::open_cupti(driver_version, "");
  if (found.library == nullptr) throw std::runtime_error(found.problem);
  void* cupti = found.library;

  uint8_t is_zeroed = 1;
  size_t size = sizeof(is_zeroed);
  require(RIDGELINE_SYMBOL(cupti, cuptiActivitySetAttribute)(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size,
                                                             &is_zeroed));
  require(RIDGELINE_SYMBOL(cupti, cuptiActivityRegisterCallbacks)(lend, discard));
  for (const CUpti_ActivityKind kind :
       {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET}) {
    require(RIDGELINE_SYMBOL(cupti, cuptiActivityEnable)(kind));
  }
  for (const CUpti_CallbackId call :
       {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
        CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync, CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize}) {
    require(RIDGELINE_SYMBOL(cupti, cuptiActivityEnableDriverApi)(call, 1));
  }
  std::thread([flush = RIDGELINE_SYMBOL(cupti, cuptiActivityFlushAll)] {
    do {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    } while (flush(0) == CUPTI_SUCCESS);
  }).detach();
  // Leaves before CUPTI's own exit handlers can race with that thread.
  std::atexit([] { std::_Exit(0); });
}

}  // namespace

extern "C" int InitializeInjection() {
  try {
    start();
  } catch (const std::exception& error) {
    // A floor that traced nothing would be too low.
    std::fprintf(stderr, "%s\n", error.what());
    std::_Exit(1);
  }
  std::fputs("The floor is loaded.\n", stderr);
  return 1;
}
