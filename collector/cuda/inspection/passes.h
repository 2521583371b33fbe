// The ways to measure one launch. Each takes the GPU's counters for itself, and throws Unavailable if it cannot.
#pragma once

#include <memory>

#include "collector/cuda/cupti.h"
#include "schemas/inspected.h"

namespace ridgeline::cuda {

// As the spool's Inspection holds them.
struct Findings {
  std::string counts;
  std::string stalls;
};

class Pass {
 public:
  Pass() = default;
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  virtual ~Pass() = default;

  // The GPU is idle at both.
  virtual void before_launch() = 0;
  virtual Findings after_launch(inspected::Counts& counts) = 0;
};

// Samples where warps stall. Kernel records cannot be switched on while it lives.
std::unique_ptr<Pass> new_stall_pass(CUcontext context, int64_t longest_kernel_ns);
// Its lines come from the modules' images, which are only lent while they load.
void keep_lines_of(const CUpti_ModuleResourceData& module);

// The first counts instructions and the second traffic. Each further one counts the FLOPs of one kind of tensor
// instruction.
size_t counter_passes();
// Null if the chip has no such counters.
std::unique_ptr<Pass> new_counter_pass(CUcontext context, size_t position);

}  // namespace ridgeline::cuda
