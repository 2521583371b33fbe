// Records each operator and annotation as a beginning and an end.
#pragma once

#include <string_view>

#include "collector/spool/stream.h"
#include "collector/torch/layout.h"

namespace ridgeline::torch {

// On every thread, for the rest of the process's life.
void observe(const Libtorch& libtorch, const Layout& layout);

bool has_seen_operators();
// A hash of its Python stack, or 0. It needs no GIL.
uint64_t place_of_thread();
bool is_in_operator();

// Between these, a Triton kernel is launched and only then marked, so that the GPU does not wait for its description.
// False if it has to be marked first.
bool begin_early_launch();
void end_early_launch();
// Where in Python the calling thread is, as a spool::SiteDescription or null. It needs no PyTorch.
const spool::HashedBytes* site_of_thread();

// The calling thread's operators, for a graph node that it has just captured.
std::string_view describe_captured_node();

}  // namespace ridgeline::torch
