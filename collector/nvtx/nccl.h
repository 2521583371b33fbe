// NCCL's calls as operators. Their inputs are a rank's message in bytes, the number of ranks, and the communicator.
#pragma once

#include "collector/nvtx/ranges.h"
#include "collector/spool/open_operator.h"

namespace ridgeline::nvtx {

void enter_nccl_call(const Annotation& annotation);
void leave_nccl_call(const Annotation& annotation);
spool::OpenOperator& nccl_operator();

}  // namespace ridgeline::nvtx
