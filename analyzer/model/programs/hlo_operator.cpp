#include "analyzer/model/programs/hlo_operator.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "analyzer/base/json.h"
#include "analyzer/model/costs/models.h"
#include "analyzer/model/programs/hlo_text.h"
#include "analyzer/model/programs/scanning.h"

namespace ridgeline {
namespace {

using scanning::contains;

struct HloType {
  std::string_view start;
  const char* stored;  // as PyTorch's traces name it
  double bytes;
};

constexpr auto kHloTypes = std::to_array<HloType>({{"pred", "bool", 1},
                                                   {"bf16", "c10::BFloat16", 2},
                                                   {"f16", "c10::Half", 2},
                                                   {"f32", "float", 4},
                                                   {"f64", "double", 8},
                                                   {"f8e5", "c10::Float8_e5m2", 1},
                                                   {"f8", "c10::Float8_e4m3fn", 1},
                                                   {"f4", "c10::Float4_e2m1fn_x2", 0.5},
                                                   {"c64", "c10::complex<float>", 8},
                                                   {"c128", "c10::complex<double>", 16},
                                                   {"s4", "int4", 0.5},
                                                   {"u4", "uint4", 0.5},
                                                   {"s8", "signed char", 1},
                                                   {"u8", "unsigned char", 1},
                                                   {"s16", "short int", 2},
                                                   {"u16", "short unsigned int", 2},
                                                   {"s32", "int", 4},
                                                   {"u32", "unsigned int", 4},
                                                   {"s64", "long int", 8},
                                                   {"u64", "long unsigned int", 8},
                                                   {"token", "token", 0}});

const HloType* find_hlo_type(const HloArray& array) {
  const auto* found =
      std::ranges::find_if(kHloTypes, [&](const HloType& type) { return array.type.starts_with(type.start); });
  return found != kHloTypes.end() ? found : nullptr;
}

double bytes_of_array(const HloArray& array) {
  require(find_hlo_type(array) != nullptr);
  return array.elements() * find_hlo_type(array)->bytes;
}

double bytes_of_arrays(const std::vector<HloArray>& arrays) {
  double bytes = 0;
  for (const HloArray& array : arrays) bytes += bytes_of_array(array);
  return bytes;
}

double bytes_of_results(const HloInstruction& instruction) { return bytes_of_arrays(instruction.results); }

NumberType number_type_of(const HloArray& array) {
  require(find_hlo_type(array) != nullptr);
  return element_type_named(find_hlo_type(array)->stored)
      .value_or(ElementType{.in_products = NumberType::int8})
      .in_products;
}

bool is_opcode_among(const HloInstruction& instruction, std::initializer_list<std::string_view> opcodes) {
  return std::ranges::count(opcodes, instruction.opcode) > 0;
}

// One of the settings in "size=3x3 stride=2x2".
double volume_in_window(const HloInstruction& instruction, const char* setting) {
  return volume_of(
      scanning::integers_in(scanning::before(scanning::after(instruction.attribute("window"), setting), " ")));
}

// Goes from the root to the parameters, carrying how much of each value is needed. A slice needs only a part, and an
// update in place leaves the rest of its buffer alone.
class FusionCost {
 public:
  explicit FusionCost(const HloComputation& computation) {
    for (const HloInstruction& instruction : computation) values_[instruction.name] = {&instruction};
    const HloInstruction& root = *std::ranges::find(computation, true, &HloInstruction::is_root);
    if (root.opcode != "tuple") add_output(value_named(root.name));
    for (size_t i = 0; root.opcode == "tuple" && i < root.operands.size(); ++i) add_output(operand(root, i));
    std::for_each(computation.rbegin(), computation.rend(), [&](const auto& each) { add(value_named(each.name)); });
  }

  [[nodiscard]] Work work() const {
    if (product_flops_ > 0) return {product_flops_, std::round(bytes_), product_type_, true};
    return {std::round(other_flops_), std::round(bytes_), has_doubles_ ? NumberType::fp64 : NumberType::fp32};
  }

 private:
  struct Value {
    const HloInstruction* instruction;
    double whole_share = 0;   // the most that one user needs
    double sliced_share = 0;  // what slices of it add up to
    bool is_in_place = false;
  };

  Value& value_named(std::string_view name) {
    const auto found = values_.find(name);
    require(found != values_.end());
    return found->second;
  }

  Value& operand(const HloInstruction& user, size_t position) {
    require(position < user.operands.size());
    return value_named(user.operands[position]);
  }

  const HloArray& array_of(const HloInstruction& user, size_t position) {
    const std::vector<HloArray>& results = operand(user, position).instruction->results;
    require(!results.empty());
    return results[0];
  }

  Value& behind_bitcasts(Value& value) {
    constexpr int kMostInARow = 16;
    Value* source = &value;
    for (int i = 0; i < kMostInARow && source->instruction->opcode == "bitcast"; ++i)
      source = &operand(*source->instruction, 0);
    return *source;
  }

  // Of an update or a scatter.
  double share_updated(const HloInstruction& update) {
    const size_t position = update.opcode == "scatter" ? update.operands.size() - 1 : 1;
    return std::min(1.0, array_of(update, position).elements() / std::max(1.0, update.elements()));
  }

  void add_output(Value& value) {
    value.whole_share = 1;
    Value& source = behind_bitcasts(value);
    const HloInstruction& last = *source.instruction;
    source.is_in_place = is_opcode_among(last, {"dynamic-update-slice", "scatter"}) &&
                         behind_bitcasts(operand(last, 0)).instruction->opcode == "parameter";
    bytes_ += bytes_of_results(*value.instruction) * (source.is_in_place ? share_updated(last) : 1);
  }

  void add(const Value& value) {
    const HloInstruction& own = *value.instruction;
    const double share = std::min(1.0, value.whole_share + value.sliced_share);
    if (own.opcode == "parameter") bytes_ += share * bytes_of_results(own);
    if (is_opcode_among(own, {"parameter", "constant"})) return;
    require(!is_opcode_among(own, {"custom-call", "fft", "sort", "ragged-dot", "scaled-dot", "while", "call"}) &&
            !own.opcode.starts_with("all-") && !contains(own.opcode, "collective") && own.opcode != "reduce-scatter");
    for (size_t position = 0; position < own.operands.size(); ++position) {
      Value& source = operand(own, position);
      const double in_proportion = share * own.elements() / std::max(1.0, source.instruction->elements());
      if (position == 0 && is_opcode_among(own, {"slice", "dynamic-slice", "gather"})) {
        source.sliced_share += in_proportion;
      } else if (position == 0 && value.is_in_place) {
        source.sliced_share += own.opcode == "scatter" ? share_updated(own) : 0;
      } else {
        source.whole_share = std::max(source.whole_share, own.opcode == "broadcast" ? in_proportion : share);
      }
    }
    if (is_opcode_among(own, {"dot", "convolution"})) return add_product(own);
    other_flops_ += share * operations_of(own);
    has_doubles_ = has_doubles_ || (operations_of(own) > 1 && !own.results.empty() &&
                                    number_type_of(own.results[0]) == NumberType::fp64);
  }

  double operations_of(const HloInstruction& own) {
    if (is_opcode_among(own, {"bitcast", "bitcast-convert", "broadcast", "concatenate", "convert", "copy",
                              "dynamic-slice", "dynamic-update-slice", "fusion", "gather", "get-tuple-element", "iota",
                              "pad", "reshape", "reverse", "slice", "transpose", "tuple"}))
      return 0;
    if (own.opcode == "reduce") return array_of(own, 0).elements();
    if (own.opcode == "scatter") return own.elements() * share_updated(own);
    return own.elements() * (own.opcode == "reduce-window" ? volume_in_window(own, "size=") : 1);
  }

  // The multiply-adds of one element of the result.
  double depth_of(const HloInstruction& product) {
    const auto size_at = [](const HloArray& array, size_t dimension) {
      require(dimension < array.sizes.size());
      return static_cast<double>(array.sizes[dimension]);
    };
    double depth = 1;
    if (product.opcode == "dot") {
      for (const int64_t dimension : scanning::integers_in(product.attribute("lhs_contracting_dims")))
        depth *= size_at(array_of(product, 0), dimension);
      return depth;
    }
    // "b01f_01io->b01f". A dilated input is mostly zeros, which need no work.
    const HloArray& weights = array_of(product, 1);
    const double outputs = size_at(weights, scanning::after(product.attribute("dim_labels"), "_").find('o'));
    return weights.elements() / std::max(1.0, outputs * volume_in_window(product, "lhs_dilate="));
  }

  void add_product(const HloInstruction& product) {
    const HloArray& left = array_of(product, 0);
    product_flops_ += std::round((left.type.starts_with('c') ? 8 : 2) * product.elements() * depth_of(product));
    product_type_ = number_type_of(left);
    if (product_type_ != NumberType::fp32) return;
    // "dot_bf16_bf16_f32". Unless it is told otherwise, XLA multiplies float32 as TF32.
    const std::string_view algorithm = product.attribute("algorithm");
    if (algorithm.starts_with("dot_f32") ||
        (algorithm.empty() && contains(product.attribute("operand_precision"), "highest")))
      return;
    product_type_ = algorithm.starts_with("dot_bf16")  ? NumberType::bf16
                    : algorithm.starts_with("dot_f16") ? NumberType::fp16
                                                       : NumberType::tf32;
  }

  std::unordered_map<std::string_view, Value> values_;
  double bytes_ = 0;
  double product_flops_ = 0;
  double other_flops_ = 0;
  NumberType product_type_ = NumberType::fp32;
  bool has_doubles_ = false;
};

// The last result of a library's call is its workspace.
std::vector<HloArray> results_of(const HloInstruction& instruction) {
  std::vector<HloArray> results = instruction.results;
  if (instruction.opcode == "custom-call" && results.size() > 1 && results.back().sizes.size() == 1 &&
      (results.back().type == "u8" || results.back().type == "s8"))
    results.pop_back();
  return results;
}

// The query, key and value come first. The settings have the shape of the scores.
Work cudnn_attention_in_hlo(const HloInstruction& call, const std::vector<HloArray>& operands) {
  const Json settings =
      member(parsed_json("{" + std::string(call.attribute("backend_config")) + "}"), "cudnn_fmha_backend_config");
  const Sizes scores =
      scanning::integers_in(dumped(member(member(settings, "intermediate_tensor_shape"), "dimensions")));
  const std::string mask = text_of(member(settings, "mask_type"));
  require(scores.size() == 4 && operands.size() >= 3 && !operands[0].sizes.empty() && !operands[2].sizes.empty() &&
          (mask == "NO_MASK" || mask == "CAUSAL") && operands.size() == call.operands.size());
  const auto window = static_cast<double>(number_of(member(settings, "sliding_window_length")));
  const models::Visible visible{window > 0 ? std::optional(window - 1) : std::nullopt,
                                mask == "CAUSAL" ? std::optional(0.0) : std::nullopt};
  double bytes = 0;
  std::set<std::string_view> read;
  for (size_t i = 0; i < operands.size(); ++i)
    bytes += read.insert(call.operands[i]).second ? bytes_of_array(operands[i]) : 0;
  for (const HloArray& result : results_of(call)) bytes += bytes_of_array(result);
  const double flops = 2 * volume_of({scores[0], scores[1]}) *
                       visible.scores(static_cast<double>(scores[2]), static_cast<double>(scores[3])) *
                       (static_cast<double>(operands[0].sizes.back()) + static_cast<double>(operands[2].sizes.back()));
  const bool is_backward = contains(call.attribute("custom_call_target"), "Backward");
  return {is_backward ? models::kAttentionBackwardOverForward * flops : flops, bytes, number_type_of(operands[0]),
          true};
}

// `depth` is the multiply-adds for each element of `output`.
Work library_product(const HloInstruction& call, const std::vector<HloArray>& operands, const HloArray& output,
                     double depth) {
  return {std::round((operands[0].type.starts_with('c') ? 8 : 2) * output.elements() * depth),
          bytes_of_arrays(operands) + bytes_of_arrays(results_of(call)), number_type_of(operands[0]), true};
}

Work cublas_product_in_hlo(const HloInstruction& call, const std::vector<HloArray>& operands) {
  require(operands.size() >= 2 && !call.results.empty());
  const std::string_view contracted =
      scanning::before(scanning::after(call.attribute("backend_config"), "lhs_contracting_dimensions"), "]");
  require(!contracted.empty());
  double depth = 1;
  for (const int64_t dimension : scanning::integers_in(contracted)) {
    require(dimension < std::ssize(operands[0].sizes));
    depth *= static_cast<double>(operands[0].sizes[dimension]);
  }
  return library_product(call, operands, call.results[0], depth);
}

// Both gradients take as many operations as the convolution, whose output and weights they have in other places.
Work cudnn_convolution_in_hlo(const HloInstruction& call, const std::vector<HloArray>& operands) {
  require(operands.size() >= 2 && !call.results.empty());
  const std::string_view target = call.attribute("custom_call_target");
  const bool is_of_weights = contains(target, "BackwardFilter");
  const HloArray& weights = is_of_weights ? call.results[0] : operands[1];
  const HloArray& output = is_of_weights                       ? operands[1]
                           : contains(target, "BackwardInput") ? operands[0]
                                                               : call.results[0];
  const size_t features = scanning::after(call.attribute("dim_labels"), "_").find('o');
  require(features < weights.sizes.size());
  return library_product(call, operands, output,
                         weights.elements() / std::max(1.0, static_cast<double>(weights.sizes[features])));
}

std::vector<HloArray> parameters_of(const HloComputation& computation) {
  std::map<int64_t, const HloInstruction*> by_number;
  for (const HloInstruction& each : computation) {
    if (each.opcode == "parameter" && !each.operands.empty())
      by_number[scanning::leading_integer(each.operands[0]).value_or(0)] = &each;
  }
  std::vector<HloArray> arrays;
  for (const auto& [number, parameter] : by_number)
    arrays.insert(arrays.end(), parameter->results.begin(), parameter->results.end());
  return arrays;
}

// XLA numbers instructions of one kind: "fusion.12".
std::string_view kind_of_instruction(const HloInstruction& instruction) {
  const std::string_view target = instruction.attribute("custom_call_target");
  return !target.empty() ? target : scanning::before(instruction.name, ".");
}

}  // namespace

HloOperator operator_of_hlo(std::string_view instruction, std::string_view called) {
  const std::optional<HloInstruction> own = parse_hlo_instruction(instruction);
  if (!own) return {"xla::instruction"};
  HloOperator result{
      .name = "xla::" + std::string(kind_of_instruction(*own)),
      .name_stack = std::string(scanning::before(scanning::after(own->attribute("metadata"), "op_name=\""), "\""))};
  const std::map<std::string_view, HloComputation> computations = parse_hlo_computations(called);
  std::string_view callee = own->attribute("calls");
  if (callee.starts_with('%')) callee.remove_prefix(1);
  const auto fused = computations.find(callee);
  std::vector<HloArray> arrays = fused != computations.end()
                                     ? parameters_of(fused->second)
                                     : arrays_in_hlo(own->attribute("operand_layout_constraints"));
  try {
    if (own->opcode == "fusion" && fused != computations.end()) result.work = FusionCost(fused->second).work();
    if (result.name.starts_with("xla::__cudnn$fmha")) result.work = cudnn_attention_in_hlo(*own, arrays);
    if (result.name.starts_with("xla::__cudnn$conv")) result.work = cudnn_convolution_in_hlo(*own, arrays);
    if (result.name == "xla::__cublas$gemm" || result.name.starts_with("xla::__cublas$lt$matmul"))
      result.work = cublas_product_in_hlo(*own, arrays);
    if (own->opcode == "copy") result.work = Work{0, 2 * bytes_of_results(*own)};
    if (own->opcode == "sort") result.work = Work{.bytes = 2 * bytes_of_results(*own)};
  } catch (const Unmodelled&) {
    result.work.reset();
  }
  std::ranges::copy(results_of(*own), std::back_inserter(arrays));
  for (const HloArray& array : arrays)
    result.operands.push_back(
        {find_hlo_type(array) != nullptr ? find_hlo_type(array)->stored : "unknown", array.sizes});
  return result;
}

}  // namespace ridgeline
