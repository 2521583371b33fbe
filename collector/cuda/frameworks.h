// What the PyTorch and NVTX collectors know of the calling thread.
#pragma once

#include "collector/spool/stream.h"

namespace ridgeline::cuda {

// Call when the process has loaded something, since PyTorch may be imported after CUDA is initialised.
void find_framework_collectors();

// +1 when a stream's capture starts, -1 when it ends.
void count_capture(int change);
bool may_capture();

// One of PyTorch's, an instruction of XLA, or a collective of NCCL.
bool is_in_framework_operator();
// Adds those operators to the CapturedLevels of a new graph node.
void describe_framework_node(std::string& levels);
// Where in Python the thread is; null if that is unknown. It may take the GIL, so do not call it from CUPTI's
// callbacks.
const spool::HashedBytes* python_site();
// A hash of its Python stack, or 0. This one takes no GIL.
uint64_t python_place();

std::string path_of_collector(std::string_view name);

}  // namespace ridgeline::cuda
