// How the operator reports show a label.
#pragma once

#include "analyzer/store/trace.h"
#include "analyzer/table/table.h"

namespace ridgeline {

inline constexpr const char* kNoOperator = "(no operator)";

// As PyTorch's table does, it takes the profiler's numbered steps for one.
std::string operator_name(const Trace& trace, const Label& label);
// "operator", "annotation" or "call".
const char* operator_kind(SliceKind kind);

// Both have an entry for each input, or are unknown.
struct InputShapes {
  Value shapes;
  Value dtypes;

  auto operator<=>(const InputShapes&) const = default;
};
InputShapes input_shapes(const Trace& trace, const Label& label);

}  // namespace ridgeline
