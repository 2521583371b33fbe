// vLLM's names, and how advice is worded for it.

#include "analyzer/model/frameworks/framework.h"
#include "analyzer/model/programs/scanning.h"

namespace ridgeline {
namespace {

// "execute_context_R(T)_generation_R(T)" has the requests and the tokens of each kind. With detailed_trace_annotation
// it is "execute_T_context_R(sqAskBsqsqCsqskD)_generation_R(...)".
std::optional<ServedBatch> read_vllm_batch(std::string_view name) {
  constexpr int64_t kMostTokens = int64_t{1} << 40;
  ServedBatch batch{.lengths = SequenceLengths{}};
  for (const auto& [kind, has] : {std::pair{"context_", &batch.prefills}, {"_generation_", &batch.decodes}}) {
    const std::vector<int64_t> sums =
        scanning::integers_in(scanning::before(scanning::after(scanning::after(name, kind), "("), ")"));
    if (sums.empty() || sums[0] > kMostTokens) return std::nullopt;
    *has = sums[0] > 0;
    batch.tokens += sums[0];
    if (sums.size() != 4) batch.lengths.reset();
    const auto sum = [&](size_t position) { return static_cast<double>(sums[position]); };
    if (batch.lengths) batch.lengths->add(sum(0), sum(1), sum(2), sum(3));
  }
  return batch.tokens > 0 ? std::optional(batch) : std::nullopt;
}

}  // namespace

Framework vllm_framework() {
  using enum Meaning;
  using namespace name;
  return {
      .names = {{served_step, {holds(")_generation_")}},
                {attention_over_cache,
                 {is("vllm::unified_attention_with_output"), is("vllm::unified_attention"),
                  is("_vllm_fa2_C::varlen_fwd"), is("_vllm_fa3_C::fwd")}}},
      .phrases = {{"launch_overhead.fix",
                   "Let vLLM use graphs: drop --enforce-eager, or capture larger sizes with cudagraph_capture_sizes."},
                  {"launch_overhead.fix_in_decoding",
                   "Let vLLM use graphs: drop --enforce-eager, or capture larger sizes with cudagraph_capture_sizes."},
                  {"launch_overhead.widen_graphs",
                   "Set cudagraph_mode to FULL_AND_PIECEWISE, use --async-scheduling, or serve larger batches."}},
      .read_batch = read_vllm_batch};
}

}  // namespace ridgeline
