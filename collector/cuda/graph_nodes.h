// Remembers which PyTorch operators were running when each node of a CUDA graph was captured.
#pragma once

#include <memory>
#include <string>

#include "collector/cuda/cupti.h"

namespace ridgeline::cuda {

// +1 when a stream's capture starts, -1 when it ends.
void count_capture(int change);
void on_node_captured(CUgraphNode node);
// Instantiating a graph clones its nodes, and it is the clones that run.
void on_node_cloned(CUgraphNode original, CUgraphNode clone);

// As CapturedLevels; null if there were none.
std::shared_ptr<const std::string> operators_of_node(uint64_t id);

}  // namespace ridgeline::cuda
