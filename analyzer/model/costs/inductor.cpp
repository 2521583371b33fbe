// The Triton kernels that torch.compile generates. Their inputs are tensors, outputs included, and then sizes.
#include <cmath>

#include "analyzer/model/costs/models.h"

namespace ridgeline::models {
namespace {

// The name lists the operators that were fused. These take only a part of a tensor.
bool may_skip_elements(const std::string& name) {
  constexpr std::array kWords{"select", "slice",  "split",   "unbind",  "embedding",
                              "index",  "gather", "scatter", "nll_loss"};
  return std::ranges::any_of(kWords, [&](const char* word) { return name.find(word) != std::string::npos; });
}

// A tensor that is both read and written counts once: the trace does not say which those are.
Model fused(size_t sizes_given) {
  return [=](const OperatorCall& call) {
    std::vector<const Tensor*> tensors;
    std::vector<double> numbers;
    for (size_t position = 0; position < call.inputs(); ++position) {
      if (const Tensor* tensor = call.optional_tensor(position)) tensors.push_back(tensor);
      if (const auto number = call.optional_integer(position)) numbers.push_back(static_cast<double>(*number));
    }
    require(!tensors.empty() && numbers.size() >= sizes_given);
    double points = sizes_given == 2 ? numbers.back() * numbers[numbers.size() - 2] : numbers.back();
    // A kernel that is tiled in two dimensions has one more size, and its output has a point for each pair.
    if (numbers.size() > sizes_given &&
        points * numbers[numbers.size() - sizes_given - 1] == tensors.back()->elements())
      points = tensors.back()->elements();
    double bytes = 0;
    for (const Tensor* tensor : tensors) {
      bytes += may_skip_elements(call.name()) ? std::min(points, tensor->distinct_elements()) * tensor->type.bytes
                                              : tensor->bytes_to_read();
    }
    return elementwise(points, 1, bytes, tensors.front()->type);
  };
}

// What a combination of kernels computes is not in its inputs.
Work bytes_alone(const OperatorCall& call) { return {.bytes = call.bytes_to_read(0, call.inputs())}; }

// The operands are neighbours, among the inputs of what is fused with the product, and its output is the last tensor.
// They come as they were allocated, perhaps transposed or with more dimensions, so their volumes give the depth.
std::optional<Work> template_product(const OperatorCall& call, bool is_batched) {
  std::vector<const Tensor*> tensors;
  for (size_t position = 0; position < call.inputs(); ++position) {
    if (const Tensor* tensor = call.optional_tensor(position)) tensors.push_back(tensor);
  }
  std::optional<Work> work;
  for (size_t i = 0; i + 2 < tensors.size(); ++i) {
    const Tensor &left = *tensors[i], &right = *tensors[i + 1], &output = *tensors.back();
    if (left.rank() < 2 || right.rank() < 2 || output.rank() < 2 || left.type.bytes != right.type.bytes) continue;
    const double batch = is_batched ? output.elements() / output.size(-1) / output.size(-2) : 1;
    const double depth = std::sqrt(left.elements() * right.elements() / output.elements() / batch);
    const auto has_side = [](const Tensor& tensor, double side) {
      return tensor.size(-1) == side || tensor.size(-2) == side;
    };
    if (!has_side(left, depth) || !has_side(right, depth) || !has_side(right, output.size(-1))) continue;
    const double flops = 2 * output.elements() * depth;
    if (work && work->flops != flops) return std::nullopt;
    work = {flops, bytes_alone(call).bytes, left.type.in_products, true};
  }
  return work;
}

Work from_template(const OperatorCall& call) {
  const auto fuses = [&](const char* word) { return call.name().find(word) != std::string::npos; };
  if (fuses("flex_attention")) return flex_attention(call);
  const bool is_product = (fuses("mm_") || fuses("_linear")) && !fuses("grouped") && !fuses("conv") && !fuses("plus");
  const std::optional<Work> work = is_product ? template_product(call, fuses("bmm")) : std::nullopt;
  // Nothing says whether float32 is multiplied as TF32.
  return work && work->type != NumberType::fp32 ? *work : bytes_alone(call);
}

}  // namespace

Models inductor_models() {
  Models models;
  models.add("triton_", "poi_*", fused(1));
  models.add("triton_", "red_* per_* spl_*", fused(2));
  models.add("triton_", "tem_*", from_template);
  models.add("triton_", "for_*", bytes_alone);
  return models;
}

}  // namespace ridgeline::models
