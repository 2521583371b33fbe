// The xplane.pb of JAX and TensorFlow.
#pragma once

#include <string_view>

namespace ridgeline {

// By a file's first bytes.
bool looks_like_xplane(std::string_view start);

}  // namespace ridgeline
