// The operators that calls of NVIDIA's libraries become.

#include "analyzer/model/frameworks/framework.h"

namespace ridgeline {

Framework cuda_libraries_framework() {
  using enum Meaning;
  using namespace name;
  return {.names = {
              {library_call,
               {starts("cublas"), starts("cudnn::"), starts("cudnnConv"), starts("cufft"), starts("cusparse")}},
              {sparse_product, {starts("cusparse")}},
              {library_collective, {starts("nccl::")}},
          }};
}

}  // namespace ridgeline
