// The first rocprof's results.json.
#include "imports.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return ridgeline::import_and_report(data, size, "rocprof");
}
