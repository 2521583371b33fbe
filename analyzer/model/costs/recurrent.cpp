// Recurrent layers. Only their products count as FLOPs.
#include "analyzer/model/costs/models.h"

namespace ridgeline::models {
namespace {

// (input, weights, their number for each layer, all of them in one buffer, state, ...). `mode_at` is where the
// settings start. The eighth says whether it goes both ways.
Work recurrent_pass(const OperatorCall& call, size_t mode_at) {
  const Tensor& input = call.tensor(0);
  // PyTorch's traces leave long lists blank. The buffer also holds the biases, which are few.
  double weights = call.has_list(1) ? 0 : call.tensor(3).elements();
  for (size_t i = 0; call.has_list(1) && i < call.list(1).size(); ++i) {
    const std::optional<Tensor>& tensor = call.list(1)[i];
    if (tensor && tensor->rank() == 2) weights += tensor->elements();
  }
  const double tokens = input.elements() / input.size(-1);
  const double outputs = tokens * call.tensor(4).size(-1) * (call.flag(mode_at + 7) ? 2 : 1);
  return {.flops = 2 * tokens * weights,
          .bytes = input.bytes_to_read() + (weights + outputs) * input.type.bytes,
          .type = input.type.in_products,
          .is_product = true};
}

// The input's gradient is always worked out, and the weights' only if it is wanted.
Work recurrent_backward(const OperatorCall& call) {
  Work work = recurrent_pass(call, 10);
  const double passes = call.integers(21, 4)[3] != 0 ? 2 : 1;
  return {passes * *work.flops, 2 * *work.bytes, work.type, true};
}

// (the gates' two parts, state, ...): it writes a new state, and the gates for the backward pass.
Work fused_cell(const OperatorCall& call) {
  const Tensor& gates = call.tensor(0);
  return elementwise(gates.elements(), 3, call.bytes_to_read(0, 5) + gates.dense_bytes() + call.tensor(2).dense_bytes(),
                     gates.type);
}

}  // namespace

Models recurrent_models() {
  Models models;
  models.add(kAten, "_cudnn_rnn", [](const OperatorCall& call) { return recurrent_pass(call, 6); });
  models.add(kAten, "_cudnn_rnn_backward", recurrent_backward);
  models.add(kAten, "_thnn_fused_lstm_cell _thnn_fused_gru_cell", fused_cell);
  return models;
}

}  // namespace ridgeline::models
