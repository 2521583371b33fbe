// Names that every source spells alike.
#pragma once

#include <string>
#include <string_view>

#include "schemas/vocabulary.h"

namespace ridgeline {

// A C++ symbol as its source spells it; any other name as it is.
std::string demangled(std::string_view name);

// AMD's tools name a kernel by its descriptor, "NAME.kd".
constexpr std::string_view without_descriptor_ending(std::string_view name) {
  for (const std::string_view ending : {" [clone .kd]", ".kd"}) {
    if (name.ends_with(ending)) return name.substr(0, name.size() - ending.size());
  }
  return name;
}

// A copy or memset as PyTorch's traces name it, such as "Memcpy HtoD (Pinned -> Device)".
std::string transfer_name(WorkKind kind, Direction direction, MemoryKind memory);

}  // namespace ridgeline
