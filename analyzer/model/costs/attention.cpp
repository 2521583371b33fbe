// Fused attention. Sequences of unequal lengths are not modelled, since the lengths are not in a trace.
#include <cmath>

#include "analyzer/model/costs/models.h"

namespace ridgeline::models {

double Visible::scores(double queries, double keys) const {
  const auto area_up_to = [&](double key) {
    const double inside = std::clamp(key, 0.0, keys);
    return inside * inside / 2 + keys * std::max(0.0, key - keys);
  };
  const auto left_of = [&](double diagonal) {
    diagonal += ends_align ? keys - queries : 0;
    return area_up_to(diagonal + queries) - area_up_to(diagonal);
  };
  return (after ? left_of(*after) : queries * keys) - (before ? left_of(-*before - 1) : 0);
}

namespace {

enum class Layout { heads_first, sequence_first };
enum class Way { forward, backward };

constexpr size_t kNotTaken = 99;

// Where an operator has its inputs. Query, key and value come first, after the gradient if there is one.
struct AttentionForm {
  Way way;
  Layout layout = Layout::sequence_first;
  size_t bias = kNotTaken;
  size_t starts = kNotTaken;       // of the sequences of queries, and then of keys, if they are packed together
  size_t longest = kNotTaken;      // likewise
  std::vector<size_t> unmodelled;  // tensors that change the work, such as a table of pages
};

struct Sequences {
  double count;
  double heads;
  double queries;
  double keys;
};

Sequences sequences_of(const OperatorCall& call, const AttentionForm& form, const Tensor& query, const Tensor& key) {
  const Tensor* starts = call.optional_tensor(form.starts);
  if (starts == nullptr || starts->elements() == 0) {
    require(query.rank() == 4 && key.rank() == 4);
    const int64_t sequence = form.layout == Layout::heads_first ? 2 : 1;
    return {query.size(0), query.size(3 - sequence), query.size(sequence), key.size(sequence)};
  }
  const Sequences packed{starts->elements() - 1, query.size(-2), static_cast<double>(call.integer(form.longest)),
                         static_cast<double>(call.integer(form.longest + 1))};
  // They are all of the longest length if they fill their tensors.
  require(packed.count * packed.queries == query.size(-3) && packed.count * packed.keys == key.size(-3));
  return packed;
}

// Keys may have fewer heads than queries.
template <class Scores>
Work attention(const OperatorCall& call, const AttentionForm& form, const Scores& scores_of) {
  for (const size_t position : form.unmodelled) require(call.optional_tensor(position) == nullptr);
  const size_t first = form.way == Way::backward ? 1 : 0;
  const Tensor& query = call.tensor(first);
  const Tensor& key = call.tensor(first + 1);
  const Tensor& value = call.tensor(first + 2);
  const Sequences each = sequences_of(call, form, query, key);
  const double scores = scores_of(each.queries, each.keys);
  const double flops = 2 * each.count * each.heads * scores * (query.size(-1) + value.size(-1));
  // A few queries with a window reach only some of the keys.
  const double share_of_keys = each.keys > 0 ? std::min(1.0, std::ceil(scores) / each.keys) : 1;
  double bytes = query.bytes_to_read() + std::round(share_of_keys * call.bytes_to_read(first + 1, first + 3)) +
                 each.count * each.heads * each.queries * value.size(-1) * query.type.bytes +
                 call.bytes_to_read(form.bias, form.bias + 1);
  if (form.way == Way::backward)
    bytes += call.tensor(0).bytes_to_read() + query.dense_bytes() + key.dense_bytes() + value.dense_bytes();
  return {.flops = form.way == Way::backward ? kAttentionBackwardOverForward * flops : flops,
          .bytes = bytes,
          .type = query.type.in_products,
          .is_product = true};
}

Work attention_within(const OperatorCall& call, const AttentionForm& form, const Visible& visible) {
  return attention(call, form, [&](double queries, double keys) { return visible.scores(queries, keys); });
}

std::optional<double> window_at(const OperatorCall& call, size_t position) {
  const int64_t size = call.optional_integer(position).value_or(-1);
  return size >= 0 ? std::optional(static_cast<double>(size)) : std::nullopt;
}

Model flash(const AttentionForm& form, size_t causal, size_t window, size_t chunk = kNotTaken) {
  return [=](const OperatorCall& call) {
    require(call.optional_integer(chunk).value_or(0) == 0);
    return attention_within(call, form, {window_at(call, window), call.flag(causal) ? 0 : window_at(call, window + 1)});
  };
}

// The mask is PyTorch's CustomMaskType: none, or causal from the top left or from the bottom right.
Model efficient(const AttentionForm& form, size_t mask, size_t window) {
  return [=](const OperatorCall& call) {
    require(call.integer(mask) >= 0 && call.integer(mask) <= 2);
    const double keys = window_at(call, window).value_or(0);
    return attention_within(call, form,
                            {keys > 0 ? std::optional(keys - 1) : std::nullopt,
                             call.integer(mask) != 0 ? std::optional(0.0) : std::nullopt, call.integer(mask) == 2});
  };
}

Model cudnn(const AttentionForm& form, size_t causal) {
  return [=](const OperatorCall& call) {
    return attention_within(call, form,
                            {.after = call.flag(causal) ? std::optional(0.0) : std::nullopt, .ends_align = false});
  };
}

}  // namespace

// Query, key and value come first. The first tensor of integers counts the blocks of keys for each block of queries.
// Our own recordings add the scores that those blocks hold, as a last list.
Work flex_attention(const OperatorCall& call) {
  const Tensor* blocks = nullptr;
  for (size_t position = 0; position < call.inputs() && blocks == nullptr; ++position) {
    const Tensor* tensor = call.optional_tensor(position);
    if (tensor != nullptr && tensor->type.category == ElementType::Category::integer) blocks = tensor;
  }
  const bool has_kept = !call.optional_integer(call.inputs() - 1) && call.optional_integers(call.inputs() - 1);
  // Without a mask there is one block, as large as any sequence. With one, a few queries have one count too.
  constexpr double kUsualBlock = 128;
  const bool keeps_all = blocks != nullptr && blocks->elements() == 1 && call.tensor(0).size(2) > kUsualBlock;
  require(has_kept || keeps_all);
  Work work = attention(call, {Way::forward, Layout::heads_first}, [&](double queries, double keys) {
    return has_kept ? std::min(queries * keys, static_cast<double>(call.integers(call.inputs() - 1, 1)[0]))
                    : queries * keys;
  });
  if (call.name().find("backward") == std::string::npos) return work;
  // The gradients are as large as their tensors.
  return {kAttentionBackwardOverForward * *work.flops, 2 * *work.bytes, work.type, true};
}

Models attention_models() {
  using enum Way;
  Models models;
  // The quantised overload has scales where the others have their window.
  models.add(kAten, "_flash_attention_forward",
             flash({.way = forward, .starts = 3, .longest = 5, .unmodelled = {10, 13, 15}}, 8, 11));
  models.add(kAten, "_flash_attention_backward", flash({.way = backward, .starts = 6, .longest = 8}, 11, 15));
  models.add(kAten, "_efficient_attention_forward",
             efficient({.way = forward, .bias = 3, .starts = 4, .longest = 6, .unmodelled = {12}}, 9, 13));
  models.add(kAten, "_efficient_attention_backward",
             efficient({.way = backward, .bias = 4, .starts = 6, .longest = 8}, 14, 18));
  models.add(kAten, "_cudnn_attention_forward", cudnn({forward, Layout::heads_first, 3, 4, 6, {13, 14}}, 10));
  models.add(kAten, "_scaled_dot_product_cudnn_attention", cudnn({forward, Layout::heads_first, 3}, 6));
  models.add(kAten, "_cudnn_attention_backward _scaled_dot_product_cudnn_attention_backward",
             cudnn({backward, Layout::heads_first, 8, 9, 11}, 14));

  models.add("flash_attn::", "_flash_attn_forward", flash({forward}, 5, 6));
  models.add("flash_attn::", "_flash_attn_backward", flash({backward}, 11, 12));
  models.add("flash_attn::", "_flash_attn_varlen_forward",
             flash({.way = forward, .starts = 3, .longest = 5, .unmodelled = {15, 16, 17}}, 9, 10));
  models.add("flash_attn::", "_flash_attn_varlen_backward",
             flash({.way = backward, .starts = 9, .longest = 11}, 15, 16));
  models.add("flash_attn_3::", "fwd",
             flash({.way = forward, .starts = 7, .longest = 12, .unmodelled = {3, 5, 10, 11, 14, 15, 16}}, 24, 25, 27));
  models.add("flash_attn_3::", "bwd",
             flash({.way = backward, .starts = 9, .longest = 13, .unmodelled = {11, 12}}, 16, 17));
  return models;
}

}  // namespace ridgeline::models
