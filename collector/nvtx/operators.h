// The ranges that stand for operators: XLA's instructions, and NCCL's collectives.
#pragma once

#include "collector/nvtx/ranges.h"

namespace ridgeline::nvtx {

inline constexpr std::string_view kXlaDomain = "TSL";

enum class Scope : uint8_t {
  plain,
  program,
  command_buffer,       // the instructions inside it are being put into a CUDA graph, and do not run now
  instruction,          // recorded as an operator instead of a range
  part_of_instruction,  // not recorded
  nccl,
};

Scope scope_of(const Domain& domain, const Annotation& annotation);
void enter_scope(Scope scope, const Annotation& annotation);
// Does both of those, without reading the range; nothing if it must be read.
std::optional<Scope> enter_known_instruction(uint64_t raw_key);
// `annotation` is what came with the pop.
void leave_scope(Scope scope, const Annotation& annotation);

bool is_in_operator();
// As CapturedLevels; good until the next call.
std::string_view describe_node();

}  // namespace ridgeline::nvtx
