// SGLang's names, and how advice is worded for it. TensorRT-LLM names its steps alike.

#include <algorithm>
#include <string>

#include "analyzer/model/frameworks/framework.h"
#include "analyzer/model/programs/scanning.h"

namespace ridgeline {
namespace {

// "step[EXTEND bs=2 toks=900]" or "step[DECODE bs=32]". Detailed names add sums for the requests that prefill, such as
// c_sq and c_sqsk, and the same with g_ for those that decode.
std::optional<ServedBatch> read_sglang_batch(std::string_view name) {
  const auto number = [&](const std::string& key) {
    constexpr int64_t kLargest = int64_t{1} << 56;
    return std::clamp<int64_t>(scanning::leading_integer(scanning::after(name, " " + key + "=")).value_or(0), 0,
                               kLargest);
  };
  const std::string_view mode = scanning::before(scanning::after(name, "["), " ");
  const bool verifies = mode.ends_with("VERIFY");
  ServedBatch batch{.prefills = mode == "EXTEND" || mode == "MIXED",
                    .decodes = mode == "DECODE" || mode == "MIXED" || verifies};
  // A draft model's passes are part of a step, and an idle rank's have no requests.
  if (!batch.prefills && !batch.decodes) return std::nullopt;
  const int64_t prefilled = std::max(number("c_sq"), number("toks"));
  const int64_t decoded = std::max(number("g_sq"), mode == "DECODE" ? number("bs") : 0);
  batch.tokens = prefilled + decoded;
  if (number("c_sk") + number("g_sk") == 0) return batch;
  batch.lengths.emplace();
  const auto sum = [&](const char* key) { return static_cast<double>(number(key)); };
  batch.lengths->add(static_cast<double>(prefilled), sum("c_sk"), sum("c_sqsq"), sum("c_sqsk"));
  batch.lengths->add(static_cast<double>(decoded), sum("g_sk"), sum("g_sqsq"), sum("g_sqsk"));
  return batch;
}

}  // namespace

Framework sglang_framework() {
  using enum Meaning;
  using namespace name;
  return {.names = {{served_step, {starts("step[")}},
                    {attention_over_cache, {is("sgl_kernel::fwd"), is("aiter::mha_batch_prefill")}}},
          .phrases = {{"launch_overhead.fix", "Let the server use graphs for such steps, or serve larger batches."},
                      {"launch_overhead.fix_in_decoding",
                       "Let the server use graphs for decoding: do not disable them, and capture a batch size as large "
                       "as this one."},
                      {"launch_overhead.widen_graphs", "Keep the overlap scheduler on, or serve larger batches."}},
          .read_batch = read_sglang_batch};
}

}  // namespace ridgeline
