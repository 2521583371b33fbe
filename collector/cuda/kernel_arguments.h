// The arguments of launches. CUPTI's records lack them, so they are read at the launch.
#pragma once

#include <array>
#include <functional>
#include <string>

#include "collector/cuda/cupti.h"

namespace ridgeline::cuda {

// As cuLaunchKernel takes it. `function` may also be a CUkernel.
struct Launch {
  CUfunction function;
  void** values;
  void** extra = nullptr;
  std::array<unsigned, 7> sizes{};  // the grid, the block, and the bytes of dynamic shared memory
  CUstream stream = nullptr;
};

// Visits each argument's bytes; none before CUDA 12.4. A function's first launch asks the driver for their sizes, with
// the same reason and rule as learn_local_memory.
void for_each_argument(const Launch& launch, const std::function<void(std::string_view)>& visit);

// For the kernels that `prof-run --work` names.
bool wants_arguments();
void remember_arguments(uint32_t correlation, const Launch& launch, const char* symbol);

// As ArgumentDescriptions; empty if none were remembered.
std::string take_arguments(uint32_t correlation);

}  // namespace ridgeline::cuda
