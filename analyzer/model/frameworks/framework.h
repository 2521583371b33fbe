// What a framework's names mean, and how advice is worded for its programs. registry.cpp lists them all.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

namespace ridgeline {

// What the name of an operator or an annotation can say. One name may have several meanings.
enum class Meaning {
  builtin,      // one of the framework's own operators on tensors
  instruction,  // a compiler's
  library_call,
  // Steps and passes.
  step_marker,     // a range around each step
  request,         // such a range, where the time between two is the caller's
  served_step,     // a range around a server's step, whose name tells the batch
  optimizer_step,  // it ends a step
  optimizer,
  backward,
  backward_wrapper,  // the name of a node of the backward pass follows
  compiling,
  autotuning,
  compiled_call,     // it runs compiled code, which hides the operators inside
  compiled_program,  // a range around each run of a whole compiled function, which it names
  derivative,        // a part of such a function that differentiates
  recomputation,     // a part of such a function that repeats the forward pass
  entering_evaluation,
  saving,
  // Data.
  data_loading,
  loading_in_main_process,
  loading_by_workers,
  // Arithmetic.
  token_lookup,  // its inputs are the table and the indices
  applies_weights,
  batched_product,
  product_with_bias_first,
  gradient,
  softmax,
  attention,
  attention_over_cache,  // its work is in the lengths of its step
  convolution,
  sparse_product,
  never_fused,  // a compiler leaves it to a library
  copy,
  fill,               // it reads no tensor
  last_pass_of_adam,  // it reads three tensors and writes one
  plans_each_shape,
  // Communication.
  collective,
  collective_description,
  library_collective,  // its inputs are a rank's message, the number of ranks, and the communicator
  send,                // its third input is the peer
  receive,             // likewise
  host_collective,
  host_message,
};
inline constexpr size_t kMeanings = static_cast<size_t>(Meaning::host_message) + 1;

struct NamePattern {
  enum class Place { whole, start, end, end_before_number, anywhere };
  Place place;
  std::string_view text;

  [[nodiscard]] bool fits(std::string_view name) const;
};

namespace name {
constexpr NamePattern is(std::string_view text) { return {NamePattern::Place::whole, text}; }
constexpr NamePattern starts(std::string_view text) { return {NamePattern::Place::start, text}; }
constexpr NamePattern ends(std::string_view text) { return {NamePattern::Place::end, text}; }
constexpr NamePattern ends_before_number(std::string_view text) {
  return {NamePattern::Place::end_before_number, text};
}
constexpr NamePattern holds(std::string_view text) { return {NamePattern::Place::anywhere, text}; }
}  // namespace name

// Sums over the requests of a server's step.
struct SequenceLengths {
  double queries = 0;
  double keys = 0;
  double scores = 0;  // those that a causal mask leaves

  // From the sums of the queries' lengths squared, and of their products with the keys' lengths.
  void add(double own_queries, double own_keys, double squares, double products) {
    queries += own_queries;
    keys += own_keys;
    scores += products - (squares - own_queries) / 2;
  }
};

// What a server's name for a step says of it.
struct ServedBatch {
  bool prefills = false;
  bool decodes = false;
  int64_t tokens = 0;  // 0 if they are unknown
  std::optional<SequenceLengths> lengths;
};

struct Framework {
  std::vector<std::pair<Meaning, std::vector<NamePattern>>> names;
  // Its own words for phrases of reports/advice/rulebook.cpp, by "RULE.PHRASE".
  std::map<std::string_view, std::string_view> phrases;
  // Users can add operators to it, so a step whose operators no framework knows is taken to be its.
  bool has_custom_operators = false;
  // For its names that mean a served_step. Nothing for a pass that is no step of its own.
  std::optional<ServedBatch> (*read_batch)(std::string_view name) = nullptr;
};

}  // namespace ridgeline
