// PyTorch traces that capture graphs and replay them.
#include "imports.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return ridgeline::import_and_report(data, size, "kineto", ridgeline::Use::trace_and_capture);
}
