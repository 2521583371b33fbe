// ONNX Runtime's nodes. Their tensors are their inputs, and then their outputs.
#include "analyzer/model/costs/models.h"

namespace ridgeline::models {
namespace {

const Tensor& output_of(const OperatorCall& call) { return call.tensor(call.inputs() - 1); }

// A provider that has packed the weights leaves them out of the profile.
Work node_of_product(const OperatorCall& call, double depth) {
  require(call.inputs() >= 3);
  return {.flops = 2 * output_of(call).elements() * depth,
          .bytes = call.bytes_to_read(0, call.inputs()),
          .type = call.tensor(0).type.in_products,
          .is_product = true};
}

Model node_over_elements(double flops_each) {
  return [=](const OperatorCall& call) {
    require(call.inputs() >= 2);
    return elementwise(std::max(call.tensor(0).elements(), output_of(call).elements()), flops_each,
                       call.bytes_to_read(0, call.inputs()), call.tensor(0).type);
  };
}

}  // namespace

Models onnx_models() {
  constexpr std::string_view kScope = "onnx::";
  Models models;
  models.add(kScope, "MatMul", [](const OperatorCall& call) { return node_of_product(call, call.tensor(0).size(-1)); });
  // Either operand may be transposed.
  models.add(kScope, "Gemm", [](const OperatorCall& call) {
    require(call.tensor(1).rank() == 2);
    return node_of_product(call, call.tensor(0).elements() / output_of(call).size(0));
  });
  models.add(kScope, "Conv FusedConv", [](const OperatorCall& call) {
    require(call.tensor(1).rank() == call.tensor(0).rank());
    return node_of_product(call, call.tensor(1).elements() / call.tensor(1).size(0));
  });
  models.add(kScope, "Cast Concat Split Transpose", node_over_elements(0));
  models.add(kScope,
             "Add Sub Mul Div Pow Sqrt Exp Erf Neg Relu LeakyRelu Clip Sigmoid Tanh Where GlobalAveragePool ReduceMean "
             "ReduceSum",
             node_over_elements(1));
  models.add(kScope,
             "Gelu FastGelu BiasGelu QuickGelu Softmax LayerNormalization SimplifiedLayerNormalization "
             "SkipLayerNormalization SkipSimplifiedLayerNormalization BatchNormalization",
             node_over_elements(5));
  return models;
}

}  // namespace ridgeline::models
