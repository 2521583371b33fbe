// The fake GPU for Python, so that real PyTorch operators can launch and capture kernels.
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
