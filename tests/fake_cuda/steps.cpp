// The fake GPU for Python and for the fake libraries, so that real operators can launch and capture kernels.
#include "fake_calls.h"

namespace {

bool capturing = false;
long nodes = 0;

}  // namespace

extern "C" void fake_initialize() { initialize(); }

extern "C" void fake_launch() { capturing ? capture_node(++nodes) : launch(1); }

extern "C" void fake_begin_capture() {
  fake_gpu().call("cudaStreamBeginCapture", ++correlation);
  capturing = true;
}

extern "C" void fake_end_capture() {
  fake_gpu().call("cudaStreamEndCapture", ++correlation);
  capturing = false;
  for (long node = 1; node <= nodes; ++node) {
    notify_node(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, 100 + node);
    notify_node(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, 100 + node, node);
  }
}

extern "C" void fake_replay() { replay(nodes); }

// What a library does first.
extern "C" void fake_start_library() { fake_gpu().call("cuDriverGetVersion", ++correlation); }

// Every kernel's pointer points into this allocation. With no bytes, it is freed.
extern "C" void fake_allocate(size_t bytes) {
  CUdeviceptr address = reinterpret_cast<uintptr_t>(&fake_gpu()) - 64;
  const cuMemAlloc_v2_params allocation{&address, bytes};
  const cuMemFree_v2_params release{address};
  if (bytes > 0) return fake_gpu().call("cuMemAlloc", ++correlation, {}, 0, nullptr, &allocation);
  fake_gpu().call("cuMemFree", ++correlation, {}, 0, nullptr, &release);
}
