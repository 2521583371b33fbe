// What slices and GPU work mean for steps, by their labels and configurations.
#pragma once

#include <unordered_map>

#include "analyzer/model/operators/operator.h"
#include "analyzer/steps/step.h"
#include "analyzer/store/dictionary.h"
#include "analyzer/store/keys.h"

namespace ridgeline {

// What a slice says of the program's loop, if anything.
enum class Cue {
  none,
  step,
  served_step,
  usual_step_name,
  optimizer_step,
  compiled_program,
  evaluation,
  saving,
  resumed,
  after_optimizer
};

// A language model's lookup of tokens. Prefill looks up a whole prompt, and decode one token for each sequence.
struct TokenLookup {
  int64_t table_size = 0;
  int64_t sequences = 0;
  int64_t tokens = 0;  // for each sequence; 0 if the operator is no such lookup
};

// Hashes are of text, so they are the same in any trace.
struct SliceRole {
  std::string_view name;
  Id name_id = kUnknown;
  SliceKind kind = SliceKind::generic;
  CallRole call = CallRole::other;
  Pass pass = Pass::forward;
  IdleCause cause = IdleCause::host_other;
  WarmUp warm_up = WarmUp::none;  // what it is a sign of
  Cue cue = Cue::none;
  bool applies_weights = false;
  bool attends = false;
  bool attends_over_cache = false;
  bool shows_input_sizes = false;
  bool is_compiled = false;
  bool is_inspection = false;
  uint64_t name_hash = 0;

  Id label = kUnknown;
  uint64_t symbol = 0;  // of its name and its site
  uint64_t model = 0;   // of the outermost module that it runs in; 0 if there is none
  TokenLookup lookup;
  int64_t rows = 0;  // one for each token, with any padding; only for a server's attention and for a graph's products
};

struct WorkRole {
  Config config;
  Account account;
  uint64_t name_hash;
};

class Roles {
 public:
  explicit Roles(const Dictionary& dictionary) : dictionary_(dictionary) {}

  const SliceRole& of(const SliceRow& slice) { return of_label(slice.label); }
  const WorkRole& of(const WorkRow& work) { return of_config(work.config); }
  const SliceRole& of_label(Id id);
  const WorkRole& of_config(Id id);
  // Of all the operators that a graph's node was captured in.
  const SliceRole& of_capture(Id path);
  // A hash of the sizes of an operator's inputs, without their types; 0 if they are unknown.
  uint64_t sizes_of(const SliceRole& role);

 private:
  struct NameAndKind {
    Id name;
    int64_t kind;
    bool operator==(const NameAndKind&) const = default;
  };

  const SliceRole& of_name(const Label& label);
  TokenLookup lookup_of(Id label);
  int64_t rows_of(Id label);
  std::pair<uint64_t, uint64_t> hashes_of_site(Id id);

  const Dictionary& dictionary_;
  Operators operators_{dictionary_};
  KeyedMap<NameAndKind, std::pair<std::string, SliceRole>> by_name_;
  std::unordered_map<Id, std::pair<uint64_t, uint64_t>> by_site_;
  std::unordered_map<Id, SliceRole> by_label_;
  std::unordered_map<Id, SliceRole> by_path_;
  std::unordered_map<Id, WorkRole> by_config_;
  std::unordered_map<Id, uint64_t> sizes_;
};

constexpr uint64_t combined_hash(uint64_t first, uint64_t second) {
  const uint64_t mixed = (first ^ (first >> 29)) * 0x9e3779b97f4a7c15 + second;
  return (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93;
}

}  // namespace ridgeline
