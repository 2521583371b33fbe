// The work of one launch of a Triton kernel, from following its IR with the launch's whole numbers.
#pragma once

#include "analyzer/model/costs/work.h"
#include "analyzer/model/operators/operator_call.h"
#include "analyzer/model/programs/triton_ir.h"

namespace ridgeline {

// `names` has one for each of the call's inputs, or "-" for a constant that the IR does not take. An amount that
// depends on the data stays unknown.
Work work_of_triton_launch(const TritonKernel& kernel, const std::vector<std::string>& names, const OperatorCall& call,
                           const Dimensions& grid);

}  // namespace ridgeline
