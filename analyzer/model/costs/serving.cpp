// The operators of vLLM and SGLang, and of AITER, which both use on AMD's GPUs.
#include <cmath>

#include "analyzer/model/costs/models.h"

namespace ridgeline::models {
namespace {

// `passes` has a digit for each input: 1 if it is read or written, 2 if both, and 0 if neither.
Model passing_over(std::string_view passes, double flops_each) {
  return [=](const OperatorCall& call) {
    double bytes = 0;
    for (size_t i = 0; i < passes.size(); ++i) bytes += (passes[i] - '0') * call.bytes_to_read(i, i + 1);
    return elementwise(call.tensor(0).elements(), flops_each, bytes, call.tensor(0).type);
  };
}

// (positions, query, key, head size, table). Only as much of each head turns as the table is wide.
Work rotary_embedding(const OperatorCall& call) {
  const Tensor& table = call.tensor(4);
  const double share = table.size(-1) / static_cast<double>(call.integer(3));
  require(share <= 1);
  const double bytes = share * call.bytes_to_read(1, 3);
  return elementwise(
      bytes / call.tensor(1).type.bytes, 3,
      2 * bytes + call.tensor(0).bytes_to_read() + call.tensor(0).elements() * table.size(-1) * table.type.bytes,
      call.tensor(1).type);
}

// (keys, values, cache, ...). The inputs may be padded beyond the tokens that have a slot.
Model storing_in_cache(size_t slots_at) {
  return [=](const OperatorCall& call) {
    const Tensor& keys = call.tensor(0);
    const Tensor& slots = call.tensor(slots_at);
    const double elements =
        (keys.elements() + call.tensor(1).elements()) * std::min(1.0, slots.elements() / keys.size(0));
    return elementwise(0, 0, elements * (keys.type.bytes + call.tensor(2).type.bytes) + slots.bytes_to_read(),
                       keys.type);
  };
}

// Of `input` and weights whose form only their library knows. The output is not among the call's tensors.
Work packed_product(const Tensor& input, double columns, double bytes_of_inputs, std::optional<ElementType> output) {
  const double outputs = input.elements() / input.size(-1) * columns;
  // Inputs of one byte give outputs of two.
  const double output_bytes = output ? output->bytes : std::max(2.0, input.type.bytes);
  return {.flops = 2 * outputs * input.size(-1),
          .bytes = bytes_of_inputs + outputs * output_bytes,
          .type = input.type.in_products,
          .is_product = true};
}

// (input, weights, ...), where a dimension of one input gives the output's columns.
Model with_columns_of(size_t position, int64_t dimension, std::optional<size_t> type_at = {}) {
  return [=](const OperatorCall& call) {
    return packed_product(call.tensor(0), call.tensor(position).size(dimension), call.bytes_to_read(0, call.inputs()),
                          type_at ? call.optional_type(*type_at) : std::nullopt);
  };
}

// (output, left, right, scales...)
Model into_output(std::optional<NumberType> packed_type = {}) {
  return [=](const OperatorCall& call) {
    return Work{.flops = 2 * call.tensor(0).elements() * call.tensor(1).size(-1) * (packed_type ? 2 : 1),
                .bytes = call.bytes_to_read(0, call.inputs()),
                .type = packed_type.value_or(call.tensor(1).type.in_products),
                .is_product = true};
  };
}

// (input, output or none, weights, ..., m, n, k, ...). What lies between differs by version.
Work marlin_product(const OperatorCall& call) {
  const Tensor& input = call.tensor(0);
  const auto is = [&](size_t position, double size) {
    return call.optional_integer(position) == static_cast<int64_t>(size);
  };
  for (size_t at = 3; at + 2 < call.inputs(); ++at) {
    if (is(at, input.size(0)) && is(at + 2, input.size(-1)))
      return packed_product(input, static_cast<double>(call.integer(at + 1)),
                            input.bytes_to_read() + call.bytes_to_read(2, at), {});
  }
  throw Unmodelled();
}

// (tokens, first weights, second weights, ..., chosen experts). The trace does not say which experts were chosen, so
// the weights that are read are those of an even choice.
Work experts(const OperatorCall& call, size_t int8_at) {
  const Tensor& input = call.tensor(0);
  const Tensor& first = call.tensor(1);
  const Tensor& second = call.tensor(2);
  require(input.rank() == 2 && first.rank() == 3 && second.rank() == 3);
  const double all = first.size(0);
  const double each = call.tensor(4).size(-1);
  require(each <= all);
  const double packing = input.size(1) / first.size(2);
  const double used_share = 1 - std::pow(1 - each / all, input.size(0));
  const bool computes_as_weights = first.type.category == ElementType::Category::real || call.flag(int8_at);
  return {.flops = 2 * input.size(0) * each * packing * (first.elements() + second.elements()) / all,
          .bytes = std::round(used_share * call.bytes_to_read(1, 3)) + 2 * input.dense_bytes(),
          .type = (computes_as_weights ? first : input).type.in_products,
          .is_product = true};
}

// A rank that has only some of the experts gets an unknown part of the tokens.
Work experts_of_vllm(const OperatorCall& call) {
  for (size_t position = 5; position < call.inputs(); ++position) {
    const Tensor* map = call.is_list(position) ? nullptr : call.optional_tensor(position);
    require(map == nullptr || map->rank() != 1 || map->type.category != ElementType::Category::integer);
  }
  return experts(call, 8);
}

Model experts_of_sglang(size_t filters_at) {
  return [=](const OperatorCall& call) {
    require(!call.flag(filters_at));
    return experts(call, 11);
  };
}

// Query, key and value come first, each with heads and then their size as its last dimensions.
Work attention_over_cache(const OperatorCall& call) {
  const Tensor& query = call.tensor(0);
  const Tensor& key = call.tensor(1);
  const Tensor& value = call.tensor(2);
  require(call.step_lengths && query.rank() == 3 && key.rank() >= 3 && value.rank() == key.rank() &&
          key.size(-1) == query.size(-1) && std::fmod(query.size(1), key.size(-2)) == 0);
  const SequenceLengths lengths = call.step_lengths.value_or(SequenceLengths{});
  const double width = query.size(-1) + value.size(-1);
  // A query of one byte shows that the cache is quantised, even where the call has only the new keys.
  const double cache_bytes = std::min(query.type.bytes, key.type.bytes);
  return {
      .flops = 2 * query.size(1) * lengths.scores * width,
      .bytes = width * (lengths.queries * query.size(1) * query.type.bytes + lengths.keys * key.size(-2) * cache_bytes),
      .type = query.type.in_products,
      .is_product = true};
}

// The step's lengths hold only where each query sees all the keys up to its own. The window follows the flag.
Model causal_attention(size_t causal_at, std::optional<size_t> latent_query_at = {}) {
  return [=](const OperatorCall& call) {
    require(call.flag(causal_at) && call.integer(causal_at + 1) < 0);
    require(!latent_query_at || call.optional_tensor(*latent_query_at) == nullptr);
    return attention_over_cache(call);
  };
}

}  // namespace

Models serving_models() {
  constexpr std::string_view kVllm = "_C::";
  constexpr std::string_view kSglang = "sgl_kernel::";
  Models models;
  models.add("", "_C::rms_norm sgl_kernel::rmsnorm sgl_kernel::gemma_rmsnorm aiter::rmsnorm", passing_over("111", 4));
  models.add("", "_C::fused_add_rms_norm sgl_kernel::fused_add_rmsnorm sgl_kernel::gemma_fused_add_rmsnorm",
             passing_over("221", 5));
  models.add("aiter::", "add_rmsnorm", passing_over("11111", 5));
  models.add(kVllm, "rms_norm_static_fp8_quant", passing_over("1111", 5));
  models.add(kVllm, "rms_norm_dynamic_per_token_quant", passing_over("1111002", 6));
  for (const std::string_view scope : {kVllm, kSglang}) {
    models.add(scope, "silu_and_mul gelu_and_mul gelu_tanh_and_mul", passing_over("11", 5));
    models.add(scope, "rotary_embedding", rotary_embedding);
  }
  models.add("", "_C::swigluoai_and_mul aiter::silu_and_mul", passing_over("11", 5));
  models.add("sglang::", "apply_rope_inplace", passing_over("2201", 3));
  models.add("", "_moe_C::moe_sum sgl_kernel::moe_sum sgl_kernel::moe_sum_reduce", passing_over("11", 1));

  models.add(kVllm,
             "static_scaled_fp8_quant dynamic_scaled_fp8_quant dynamic_per_token_scaled_fp8_quant "
             "static_scaled_int8_quant dynamic_scaled_int8_quant per_token_group_fp8_quant",
             passing_over("111", 2));
  models.add(kSglang, "sgl_per_token_quant_fp8 sgl_per_token_group_quant_8bit", passing_over("111", 2));

  models.add("", "_C_cache_ops::reshape_and_cache _C_cache_ops::reshape_and_cache_flash sglang::store_cache",
             storing_in_cache(4));
  models.add("_C_cache_ops::", "concat_and_cache_mla", storing_in_cache(3));

  models.add(kVllm, "cutlass_scaled_mm cutlass_scaled_mm_azp", into_output());
  models.add(kVllm, "cutlass_scaled_fp4_mm", into_output(NumberType::fp4));
  models.add(kVllm, "marlin_gemm gptq_marlin_gemm", marlin_product);
  models.add(kVllm, "machete_mm", with_columns_of(1, 1));
  models.add(kVllm, "awq_gemm", with_columns_of(2, 1));
  models.add(kSglang, "fp8_scaled_mm int8_scaled_mm", with_columns_of(1, 1, 4));
  models.add("vllm::", "w8a8_triton_block_scaled_mm_func", with_columns_of(1, 0, 5));
  models.add("_rocm_C::", "wvSplitK LLMM1", with_columns_of(1, 0));

  models.add("vllm::", "fused_experts", experts_of_vllm);
  models.add("sglang::", "inplace_fused_experts", experts_of_sglang(25));
  models.add("sglang::", "outplace_fused_experts", experts_of_sglang(26));

  models.add("vllm::", "unified_attention unified_attention_with_output", attention_over_cache);
  models.add("_vllm_fa2_C::", "varlen_fwd", causal_attention(15));
  models.add("", "_vllm_fa3_C::fwd sgl_kernel::fwd", causal_attention(24, 5));
  models.add("aiter::", "mha_batch_prefill", causal_attention(12));
  return models;
}

}  // namespace ridgeline::models
