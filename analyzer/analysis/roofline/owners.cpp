#include "analyzer/analysis/roofline/owners.h"

#include <span>
#include <utility>

#include "analyzer/model/costs/cost_models.h"
#include "analyzer/model/costs/stated_work.h"
#include "analyzer/model/costs/step_lengths.h"

namespace ridgeline {

Owners::Owners(const Selection& selection, const TotalsByPath& totals, KernelNames& names, Operators& operators)
    : trace_(selection.trace()), names_(names), operators_(operators) {
  for (const auto& [call, label] : selection.operators_around_ranges()) partly_selected_.insert(label);
  launchers_.reserve(totals.size());
  for (const auto& [key, each] : totals) {
    const std::vector<OperatorLevel> levels = operators_on(key.path);
    const Config config = trace_.config(key.config);
    if (levels.empty() || !config.stays_on_device()) continue;
    Launcher& launcher = launchers_.try_emplace({levels[0].label, levels[0].arguments}, &arena_).first->second;
    if (levels[0].is_first_own_work != 0) accumulate(launcher.calls, each.calls);
    if (config.kind != WorkKind::kernel) continue;
    accumulate(launcher.calls_by_kernel[config.name], each.calls);
    if (each.gpu_ns > launcher.longest_ns) {
      launcher.longest_ns = each.gpu_ns;
      launcher.longest_kernel = config.name;
    }
  }
}

std::vector<OperatorLevel> Owners::operators_on(Id path) const {
  std::vector<OperatorLevel> levels = trace_.operator_path(path != 0 ? path : kUnknown);
  std::erase_if(levels, [&](const OperatorLevel& level) {
    return trace_.label(level.label).kind != SliceKind::op || partly_selected_.contains(level.label);
  });
  return levels;
}

OperatorCall Owners::call_at(const OperatorLevel& level, std::optional<ElementType> list_type) const {
  const std::string arguments = trace_.text(level.arguments);
  OperatorCall call(operators_.of(level.label), scalars_in(arguments), list_type);
  call.step_lengths = step_lengths_in(arguments);
  return call;
}

// Float32 data in a TF32 kernel is TF32.
void Owners::find_type(Launcher& launcher) {
  int64_t tf32_products = 0;
  int64_t fp32_products = 0;
  for (const auto& [kernel, calls] : launcher.calls_by_kernel) {
    const KernelName& name = names_.of(kernel);
    if (name.type == NumberType::tf32) launcher.work->type = NumberType::tf32;
    if (name.role == TiledOutput::Role::product)
      accumulate(name.type == NumberType::tf32 ? tf32_products : fp32_products, calls);
  }
  launcher.is_of_both_types = tf32_products > 0 && fp32_products > 0 && tf32_products + fp32_products == launcher.calls;
  if (launcher.is_of_both_types && fp32_products > tf32_products) launcher.work->type = NumberType::fp32;
}

bool Owners::has_model(Id name) {
  const auto [entry, is_new] = has_model_by_name_.try_emplace(name);
  if (is_new) entry->second = has_cost_model(trace_.text(name));
  return entry->second;
}

const Owners::Launcher* Owners::modelled_launcher(const OperatorLevel& level) {
  const auto found = launchers_.find({level.label, level.arguments});
  if (found == launchers_.end() || found->second.calls == 0) return nullptr;
  Launcher& launcher = found->second;
  // Older traces have no strides, so only its kernels show that an operand is sparse.
  const auto is_sparse = [&](const auto& entry) { return names_.is_sparse(entry.first); };
  if (!std::exchange(launcher.was_modelled, true)) {
    if (!has_model(trace_.label(level.label).name)) {
      launcher.work = stated_work_in(trace_.text(level.arguments));
    } else if (std::ranges::none_of(launcher.calls_by_kernel, is_sparse)) {
      launcher.work = modelled_work(call_at(level, names_.element_type(launcher.longest_kernel)));
    }
    if (launcher.work && launcher.work->is_product && launcher.work->type == NumberType::fp32) find_type(launcher);
  }
  return launcher.work ? &launcher : nullptr;
}

std::optional<Owners::Owner> Owners::of(Id path, const Config& config) {
  const std::vector<OperatorLevel> levels = operators_on(path);
  if (levels.empty()) return std::nullopt;
  const bool starts_call = levels[0].is_first_own_work != 0;
  for (size_t depth = levels.size(); depth-- > 0 && levels[0].pass != Pass::compilation;) {
    // It may only look like a launcher because it has a callee that is just like it.
    const bool has_twin_inside =
        std::ranges::count(std::span(levels).first(depth), levels[depth].label, &OperatorLevel::label) > 0;
    const Launcher* launcher = has_twin_inside ? nullptr : modelled_launcher(levels[depth]);
    if (launcher == nullptr) continue;
    Work work = *launcher->work;
    bool counts_a_call = depth == 0 && starts_call;
    if (launcher->is_of_both_types) {
      // Each call has one product kernel, which tells its type. Their helpers go with the commoner one.
      const KernelName& name = names_.of(config.name);
      counts_a_call = name.role == TiledOutput::Role::product;
      if (counts_a_call) work.type = name.type == NumberType::tf32 ? NumberType::tf32 : NumberType::fp32;
    }
    return Owner{levels[depth], std::move(work), counts_a_call};
  }
  return Owner{levels[0], std::nullopt, starts_call};
}

std::optional<Owners::Owner> Owners::declared_on(Id path, const Declarations& declarations, bool is_modelled) {
  const std::vector<OperatorLevel> levels = operators_on(path);
  for (auto level = levels.rbegin(); level != levels.rend() && levels[0].pass != Pass::compilation; ++level) {
    const Id name = trace_.label(level->label).name;
    const auto [named, is_new_name] = declarations_by_name_.try_emplace(name);
    if (is_new_name) named->second = declaration_for_operator(declarations, trace_.text(name));
    const Declaration* declaration = named->second;
    if (declaration == nullptr || (is_modelled && declaration->kernel != trace_.text(name))) continue;
    const auto [entry, is_new] = declared_.try_emplace({level->label, level->arguments});
    if (is_new) entry->second = declared_work_of(*declaration, call_at(*level));
    const DeclaredTotals& each = entry->second;
    return Owner{*level, each.problem.empty() ? std::optional(each.work) : std::nullopt, level->is_first_node != 0,
                 declaration, each.problem};
  }
  return std::nullopt;
}

Collective Owners::collective_on(Id path, const std::string& distributed_info) const {
  std::vector<OperatorCall> calls;
  std::optional<CollectiveDescription> description;
  for (const OperatorLevel& level : operators_on(path)) {
    if (means(calls.emplace_back(call_at(level)).name(), Meaning::collective_description) && !description)
      description = describe_collective(trace_.text(level.arguments));
  }
  return collective_of(calls, description.value_or(CollectiveDescription{}), distributed_info);
}

}  // namespace ridgeline
