// One of XLA's instructions as an operator, with the work that its HLO implies.
#pragma once

#include "analyzer/model/costs/work.h"
#include "analyzer/model/operators/operator.h"

namespace ridgeline {

struct HloOperator {
  std::string name;                     // "xla::loop_add_fusion"
  std::vector<OperatorInput> operands;  // those whose shapes are known, and then its results
  std::optional<Work> work;
  std::string name_stack;  // "jit(step)/jvp(Net)/Dense_0/dot_general"
};

// `called` has the computations that the instruction calls. In a recording, most calls of a library name their operands
// without their shapes, so their work is left to that library's own operator.
HloOperator operator_of_hlo(std::string_view instruction, std::string_view called);

}  // namespace ridgeline
