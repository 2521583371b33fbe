// Local memory per thread: spilled registers and indexed arrays. CUPTI's field for it is 0 even for kernels that use
// some, so the driver is asked when a function is first launched.
#pragma once

#include <string_view>

#include "collector/cuda/cupti.h"

namespace ridgeline::cuda {

// `function` may also be a CUkernel, as the runtime passes. This asks the driver from a callback, which CUPTI does not
// support, because only during the launch is the handle sure to be valid. Call it only on entry to a launch, before the
// driver takes its locks.
void learn_local_memory(CUfunction function, const char* symbol, CUcontext context);

// Its handles may now be given to other functions.
void on_module_unloaded();
uintptr_t modules_unloaded();

// kUnknown if no launch of it was seen, or if functions that look alike in an activity record differ in it.
int64_t local_bytes_of(std::string_view symbol, int registers);

}  // namespace ridgeline::cuda
