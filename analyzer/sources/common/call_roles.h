// What the functions of GPU runtimes do, by the names in other profilers' files.
#pragma once

#include <string_view>

#include "analyzer/store/rows.h"

namespace ridgeline {

CallRole role_of_call(std::string_view name);

// From a copy's name, such as "Memcpy HtoD (Pinned -> Device)" or "MEMORY_COPY_HOST_TO_DEVICE".
void describe_copy(std::string_view name, Config& config);

// AMD's tools count a grid in threads. Nothing is left of a shape whose sizes are impossible.
LaunchShape with_grid_in_blocks(LaunchShape shape);

}  // namespace ridgeline
