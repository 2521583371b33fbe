#include "analyzer/steps/roles.h"

#include <algorithm>

#include "analyzer/base/pattern.h"
#include "analyzer/model/frameworks/registry.h"
#include "analyzer/model/operators/collectives.h"
#include "analyzer/model/operators/operator_call.h"
#include "schemas/inspected.h"
#include "schemas/spool.h"

namespace ridgeline {
namespace {

// By a framework's name for it, or by what people call such a range.
bool loads_data(const std::string& name) {
  static const Pattern kNames("^[Dd]ata.?[Ll]oad|^[Ll]oad.?([Dd]ata|[Bb]atch)|^([Nn]ext|[Gg]et).?[Bb]atch");
  return means(name, Meaning::data_loading) || kNames.is_in(name);
}

// OpenCL's names do not tell.
bool is_blocking_copy(const std::string& name) {
  return name.find("Memcpy") != std::string::npos && name.find("Async") == std::string::npos;
}

IdleCause cause_of(const Label& label, const std::string& name) {
  if (label.kind == SliceKind::op || label.kind == SliceKind::range) {
    if (loads_data(name)) return IdleCause::data_loading;
    // Older traces have annotations as operators.
    const bool is_annotation = means(name, Meaning::step_marker) || means(name, Meaning::optimizer_step);
    return label.kind == SliceKind::op && !is_annotation ? IdleCause::operators : IdleCause::host_other;
  }
  if (label.kind != SliceKind::call) return IdleCause::host_other;
  switch (label.role) {
    case CallRole::wait: return IdleCause::synchronization;
    case CallRole::copy: return is_blocking_copy(name) ? IdleCause::synchronization : IdleCause::launch;
    case CallRole::allocation: return IdleCause::allocation;
    case CallRole::launch:
    case CallRole::graph_launch: return IdleCause::launch;
    case CallRole::other:
    case CallRole::build: break;
  }
  return IdleCause::host_other;
}

WarmUp warm_up_of(const Label& label, const std::string& name) {
  if (label.kind == SliceKind::call) return label.role == CallRole::build ? WarmUp::loading_kernels : WarmUp::none;
  if (means(name, Meaning::autotuning)) return WarmUp::autotuning;
  if (means(name, Meaning::compiling)) return WarmUp::compilation;
  // A full queue is the program's own backlog. Stacks are read in all of a short run, and count as the recording's
  // cost.
  if (label.kind != SliceKind::overhead || name == "Command Buffer Full" || name == spool::kReadingStack ||
      name == spool::kRecordingResumed || name == spool::kAfterOptimizer)
    return WarmUp::none;
  return name.find("Load") != std::string::npos || name.find("JIT") != std::string::npos ? WarmUp::loading_kernels
                                                                                         : WarmUp::profiler_work;
}

Cue cue_of(const Label& label, const std::string& name) {
  if (label.kind == SliceKind::overhead)
    return name == spool::kRecordingResumed ? Cue::resumed
           : name == spool::kAfterOptimizer ? Cue::after_optimizer
                                            : Cue::none;
  if (label.kind == SliceKind::call) return Cue::none;
  if (batch_named(name)) return Cue::served_step;
  for (const auto& [meaning, cue] : {std::pair{Meaning::step_marker, Cue::step},
                                     {Meaning::optimizer_step, Cue::optimizer_step},
                                     {Meaning::compiled_program, Cue::compiled_program},
                                     {Meaning::entering_evaluation, Cue::evaluation},
                                     {Meaning::saving, Cue::saving}}) {
    if (means(name, meaning)) return cue;
  }
  const bool is_usual = label.kind == SliceKind::range && is_usual_step_name(name);
  return is_usual ? Cue::usual_step_name : Cue::none;
}

uint64_t hash_of_text(std::string_view text) { return text.empty() ? 0 : std::hash<std::string_view>{}(text); }

}  // namespace

const SliceRole& Roles::of_name(const Label& label) {
  const auto [entry, is_new] =
      by_name_.try_emplace({label.name, static_cast<int64_t>(label.kind) << 8 | static_cast<int64_t>(label.role)});
  auto& [name, role] = entry->second;
  if (!is_new) return role;
  name = dictionary_.text(label.name);
  const bool is_operator = label.kind == SliceKind::op;
  const bool applies_weights = is_operator && means(name, Meaning::applies_weights);
  const bool is_layer =
      means(name, Meaning::token_lookup) || means(name, Meaning::convolution) || means(name, Meaning::batched_product);
  return role = {.name = name,
                 .name_id = label.name,
                 .kind = label.kind,
                 .call = label.role,
                 .pass = means(name, Meaning::derivative) ? Pass::backward : Pass::forward,
                 .cause = cause_of(label, name),
                 .warm_up = warm_up_of(label, name),
                 .cue = cue_of(label, name),
                 .applies_weights = applies_weights,
                 .attends = is_operator && means(name, Meaning::attention),
                 .attends_over_cache = is_operator && means(name, Meaning::attention_over_cache),
                 .shows_input_sizes = applies_weights || (is_operator && is_layer),
                 .is_compiled = label.role == CallRole::graph_launch || means(name, Meaning::compiled_call),
                 .is_inspection = label.kind == SliceKind::overhead && name == inspected::kSliceName,
                 .name_hash = hash_of_text(name)};
}

// Of the whole site, and of its outermost module.
std::pair<uint64_t, uint64_t> Roles::hashes_of_site(Id id) {
  const auto [entry, is_new] = by_site_.try_emplace(id);
  if (!is_new || !known(id)) return entry->second;
  const Site site = dictionary_.site(id);
  const std::string_view module = site.module;
  return entry->second = {combined_hash(hash_of_text(site.file) + site.line, hash_of_text(module)),
                          hash_of_text(module.substr(0, module.find('.')))};
}

TokenLookup Roles::lookup_of(Id label) {
  try {
    const OperatorCall call(operators_.of(label));
    const Sizes& table = call.tensor(0).sizes;
    const Sizes& indices = call.tensor(1).sizes;
    constexpr int64_t kLargest = int64_t{1} << 30;
    const auto is_matrix = [&](const Sizes& sizes) {
      return sizes.size() == 2 && std::ranges::all_of(sizes, [&](int64_t size) { return size > 0 && size < kLargest; });
    };
    if (is_matrix(table) && is_matrix(indices)) return {table[0] * table[1], indices[0], indices[1]};
    return {};
  } catch (const Unmodelled&) {
    return {};
  }
}

int64_t Roles::rows_of(Id label) {
  try {
    const OperatorCall call(operators_.of(label));
    const Tensor& input = call.tensor(means(call.name(), Meaning::product_with_bias_first) ? 1 : 0);
    return input.rank() > 1 ? std::min(input.sizes[0], int64_t{1} << 40) : 0;
  } catch (const Unmodelled&) {
    return 0;
  }
}

const SliceRole& Roles::of_label(Id id) {
  if (const auto found = by_label_.find(id); found != by_label_.end()) return found->second;
  const Label label = dictionary_.label(id);
  SliceRole role = of_name(label);
  role.label = id;
  if (label.kind != SliceKind::call && label.pass != Pass::forward) role.pass = label.pass;
  const auto [site, model] = hashes_of_site(label.site);
  role.symbol = combined_hash(role.name_hash, site);
  role.model = model;
  role.shows_input_sizes = role.shows_input_sizes && known(label.tensors);
  if (role.shows_input_sizes && means(role.name, Meaning::token_lookup)) role.lookup = lookup_of(id);
  if (role.attends_over_cache) role.rows = rows_of(id);
  return by_label_[id] = role;
}

const WorkRole& Roles::of_config(Id id) {
  if (const auto found = by_config_.find(id); found != by_config_.end()) return found->second;
  const Config config = dictionary_.config(id);
  const std::string name = dictionary_.text(config.name);
  const Account account = config.kind == WorkKind::memcpy ? Account::copy
                          : is_communication_kernel(name) ? Account::communication
                                                          : Account::compute;
  return by_config_[id] = {config, account, hash_of_text(name)};
}

const SliceRole& Roles::of_capture(Id path) {
  if (const auto found = by_path_.find(path); found != by_path_.end()) return found->second;
  SliceRole all;
  for (const OperatorLevel& level : dictionary_.operator_path(path)) {
    const SliceRole& role = of_label(level.label);
    if (all.model == 0) all.model = role.model;
    if (all.lookup.tokens == 0) all.lookup = role.lookup;
    all.applies_weights = all.applies_weights || role.applies_weights;
    if (all.rows == 0) all.rows = role.applies_weights ? rows_of(level.label) : role.rows;
    all.attends = all.attends || role.attends;
    all.symbol = combined_hash(all.symbol, role.symbol);
  }
  return by_path_[path] = all;
}

uint64_t Roles::sizes_of(const SliceRole& role) {
  const auto [entry, is_new] = sizes_.try_emplace(role.label);
  if (is_new) entry->second = hash_of_text(operators_.of(role.label).shapes.lists().sizes);
  return entry->second;
}

}  // namespace ridgeline
