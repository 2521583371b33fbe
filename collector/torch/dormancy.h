// Takes the observers out while no window is open and no graph is being captured, so that PyTorch runs at full speed.
#pragma once

#include <atomic>
#include <vector>

#include "collector/torch/libtorch.h"

// For Python, which then makes no marks.
extern "C" std::atomic<bool> ridgeline_torch_is_dormant;

namespace ridgeline::torch {

// The last observer is that of annotations, which stays while the step clock runs.
void allow_dormancy(const Libtorch& libtorch, std::vector<uint64_t> observers);
// Before libtorch's own state is destroyed.
void forbid_dormancy();

// For an observer that was called for nothing. Only then is a thread started, which ends when a window is near.
void consider_dormancy();
// For the start of a capture, which cannot wait for that thread.
void wake_observers();

}  // namespace ridgeline::torch
