// The colours of the viewer, the charts and the HTML page. Each has one meaning: warm ones are a GPU that is idle, and
// strong cool ones a GPU at work. Pale ones only tell names apart.
#pragma once

#include <array>

namespace ridgeline {

// Each in the order of its enumeration.
inline constexpr std::array kAccountColours{"#2f9c82", "#9a6bd6", "#22a7e0", "#9aa1a9"};
inline constexpr std::array kBoundColours{"#0b7350", "#2563c9", "#9bbf2e", "#9a6bd6", "#5f8f96", "#999999"};
inline constexpr std::array kIdleCauseColours{"#f08018", "#d9382f", "#8c5a2b", "#f7dc4a",
                                              "#f7b49a", "#c9a227", "#b9aca4"};

inline constexpr std::array kNameColours{"#9cc3e8", "#8fd4bd", "#c3dd9a", "#a9e0ea", "#b4bfe8",
                                         "#a8d8a0", "#7fc4cf", "#cfe3f5", "#cdebd6", "#b7c9c2"};

}  // namespace ridgeline
