// Remembers which operators were running when each node of a CUDA graph was captured.
#pragma once

#include <memory>
#include <string>

#include "collector/cuda/cupti.h"

namespace ridgeline::cuda {

void on_node_captured(CUgraphNode node);
// Instantiating a graph clones its nodes, and it is the clones that run.
void on_node_cloned(CUgraphNode original, CUgraphNode clone);
// It also moves the clones of child graphs' nodes into the parent, which gives them new ids without a callback.
void on_instantiation_begun();
void on_node_destroyed(CUgraphNode node);
void on_instantiation_ended(bool has_succeeded);

// As CapturedLevels; null if there were none.
std::shared_ptr<const std::string> operators_of_node(uint64_t id);

}  // namespace ridgeline::cuda
