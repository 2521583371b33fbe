// The names in ONNX Runtime's profiles.

#include "analyzer/model/frameworks/framework.h"

namespace ridgeline {

Framework onnx_framework() {
  using enum Meaning;
  using namespace name;
  return {.names = {{instruction, {starts("onnx::")}}, {step_marker, {is("model_run")}}, {request, {is("model_run")}}},
          .phrases = {{"launch_overhead.fix", "Set the provider's option enable_cuda_graph, or use larger batches."}}};
}

}  // namespace ridgeline
