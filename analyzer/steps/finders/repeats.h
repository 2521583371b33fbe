// Finds the loops in a program's sequence of launches.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ridgeline {

struct Symbol {
  uint64_t name;
  bool is_boundary;          // a wait, or a copy to or from the host: steps nearly always have one, and layers seldom
  int64_t pause_before = 0;  // the longer, the likelier that a step begins here
  bool is_input = false;
};

// `count` equal stretches, one after another.
struct Repeat {
  size_t first;
  size_t period;
  size_t count;

  [[nodiscard]] size_t end() const { return first + period * count; }
};

// What the first symbol is known to be the start of.
enum class Start { run, step };

// In order and disjoint.
std::vector<Repeat> find_repeats(std::span<const Symbol> symbols, Start start);

}  // namespace ridgeline
