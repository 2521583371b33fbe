// XLA's instructions, as it prints them.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "analyzer/model/operators/tensor.h"

namespace ridgeline {

struct HloArray {
  std::string_view type;  // "bf16"
  Sizes sizes;

  [[nodiscard]] double elements() const { return volume_of(sizes); }
};

// Its texts are parts of what was parsed.
struct HloInstruction {
  std::string_view name;
  std::vector<HloArray> results;  // those of a tuple, flattened
  std::string_view opcode;
  std::vector<std::string_view> operands;
  std::string_view attributes;
  bool is_root = false;

  // Without its quotes or outer braces; empty if it has none.
  [[nodiscard]] std::string_view attribute(std::string_view key) const;
  [[nodiscard]] double elements() const { return results.empty() ? 0 : results[0].elements(); }
};

using HloComputation = std::vector<HloInstruction>;  // operands before their users

std::vector<HloArray> arrays_in_hlo(std::string_view shapes);
std::optional<HloInstruction> parse_hlo_instruction(std::string_view line);
// By name. One that is cut short or has a line that cannot be read is left out.
std::map<std::string_view, HloComputation> parse_hlo_computations(std::string_view text);

}  // namespace ridgeline
