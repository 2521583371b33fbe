// Matrix products.
#include "analyzer/model/costs/models.h"

namespace ridgeline::models {
namespace {

// A vector is a row on the left and a column on the right.
Work product(const Tensor& left, const Tensor& right, const Tensor* bias, std::optional<ElementType> output_type) {
  require(left.rank() >= 1 && left.rank() <= 3 && right.rank() >= 1 && right.rank() <= 3);
  require(left.size(-1) == right.size(right.rank() > 1 ? -2 : -1));
  const double batch = left.rank() == 3 ? left.size(0) : 1;
  const double rows = left.rank() > 1 ? left.size(-2) : 1;
  const double columns = right.rank() > 1 ? right.size(-1) : 1;
  const double outputs = batch * rows * columns;
  const double depth = left.size(-1) * (left.type.in_products == NumberType::fp4 ? 2 : 1);
  const bool is_complex = left.type.category == ElementType::Category::complex;
  return {.flops = outputs * (depth * (is_complex ? 8 : 2) + (bias == nullptr ? 0
                                                              : is_complex    ? 2
                                                                              : 1)),
          .bytes = left.bytes_to_read() + right.bytes_to_read() + (bias != nullptr ? bias->bytes_to_read() : 0) +
                   outputs * output_type.value_or(left.type).bytes,
          .type = left.type.in_products,
          .is_product = true,
          // BLAS counts by columns, so its M is PyTorch's last dimension.
          .outputs = {{.m = columns, .n = rows, .batch = batch}}};
}

// (bias, left, right, beta, alpha), or with the output's type before beta.
Work with_bias(const OperatorCall& call) {
  const bool has_type =
      call.name() != "aten::_addmm_activation" && call.inputs() >= 6 && call.optional_tensor(5) == nullptr;
  const bool ignores_bias = call.optional_integer(has_type ? 4 : 3) == 0;
  return product(call.tensor(1), call.tensor(2), ignores_bias ? nullptr : &call.tensor(0),
                 has_type ? call.optional_type(3) : std::nullopt);
}

struct ScaledPositions {
  size_t bias;
  size_t output_type;
  std::array<size_t, 2> scales;
};

Work scaled(const OperatorCall& call, const ScaledPositions& at) {
  Work work =
      product(call.tensor(0), call.tensor(1), call.optional_tensor(at.bias), call.optional_type(at.output_type));
  for (const size_t position : at.scales) {
    *work.bytes += call.bytes_to_read(position, position + 1);
    // Scales are a few percent of the bytes at most, so a list that the trace does not describe is left out.
    if (!call.has_readable_list(position)) continue;
    for (const std::optional<Tensor>& scale : call.list(position)) *work.bytes += scale ? scale->bytes_to_read() : 0;
  }
  return work;
}

// An operand with two dimensions is cut into groups, which are taken to cover it. If both are, so is their depth.
Work grouped(const OperatorCall& call, size_t offsets_at, size_t type_at, std::optional<ElementType> usual_type) {
  const Tensor& left = call.tensor(0);
  const Tensor& right = call.tensor(1);
  const std::optional<ElementType> type = call.optional_type(type_at) ? call.optional_type(type_at) : usual_type;
  if (left.rank() == 3 && right.rank() == 3) return product(left, right, nullptr, type);
  const double groups = call.tensor(offsets_at).elements();
  require(left.rank() + right.rank() <= 5 && left.size(-1) == right.size(-2) && groups > 0);
  const double outputs = left.size(-2) * right.size(-1);
  // Fewer rows than groups leave some weights unread.
  const auto bytes_of = [&](const Tensor& own, double rows_of_other) {
    return own.bytes_to_read() * (own.rank() == 3 ? std::min(1.0, rows_of_other / groups) : 1);
  };
  return {.flops = 2 * outputs * left.size(-1) * (left.type.in_products == NumberType::fp4 ? 2 : 1),
          .bytes = bytes_of(left, right.size(-1)) + bytes_of(right, left.size(-2)) +
                   outputs * (left.rank() == right.rank() ? groups : 1) * type.value_or(left.type).bytes,
          .type = left.type.in_products,
          .is_product = true};
}

}  // namespace

Models products_models() {
  Models models;
  models.add(kAten, "mm bmm mv dot vdot", [](const OperatorCall& call) {
    return product(call.tensor(0), call.tensor(1), nullptr, call.optional_type(2));
  });
  models.add(kAten, "addmm baddbmm addmv _addmm_activation", with_bias);
  models.add(kAten, "_int_mm", [](const OperatorCall& call) {
    return product(call.tensor(0), call.tensor(1), nullptr, element_type_named("int"));
  });
  // Up to PyTorch 2.4 the bias and the type come before the scales, so the fourth input is no tensor.
  models.add(kAten, "_scaled_mm", [](const OperatorCall& call) {
    return scaled(call,
                  call.optional_tensor(3) != nullptr ? ScaledPositions{4, 6, {2, 3}} : ScaledPositions{2, 3, {4, 5}});
  });
  models.add(kAten, "_scaled_mm_v2", [](const OperatorCall& call) { return scaled(call, {8, 9, {2, 5}}); });
  models.add(kAten, "_grouped_mm", [](const OperatorCall& call) { return grouped(call, 2, 4, std::nullopt); });
  models.add(kAten, "_scaled_grouped_mm",
             [](const OperatorCall& call) { return grouped(call, 4, 7, element_type_named("BFloat16")); });
  models.add(kAten, "_scaled_grouped_mm_v2",
             [](const OperatorCall& call) { return grouped(call, 8, 10, element_type_named("BFloat16")); });
  // The weights are stored transposed, as 8-bit integers.
  models.add(kAten, "_weight_int8pack_mm", [](const OperatorCall& call) {
    const Tensor& weights = call.tensor(1);
    require(weights.rank() == 2);
    return product(call.tensor(0), {{weights.sizes[1], weights.sizes[0]}, {}, weights.type}, nullptr, std::nullopt);
  });
  return models;
}

}  // namespace ridgeline::models
