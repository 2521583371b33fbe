#include "analyzer/sources/xprof/stream_operators.h"

#include "analyzer/base/text.h"
#include "analyzer/model/costs/stated_work.h"
#include "analyzer/model/frameworks/registry.h"
#include "analyzer/model/operators/collectives.h"
#include "analyzer/model/programs/xla_site.h"

namespace ridgeline {
namespace {

Pass pass_of_name_stack(std::string_view stack) {
  return means(stack, Meaning::derivative) ? Pass::backward : Pass::forward;
}

bool is_kernel(const XprofWork& each) { return each.config.kind == WorkKind::kernel; }

}  // namespace

OperatorLevel StreamOperators::level_of(const HloOperator& found, const Site& site, Pass pass) {
  TraceWriter& writer = trace_.writer();
  auto [tensors, arguments] = stored_form_of(found.operands, std::vector<std::string>(found.operands.size()), false);
  if (found.work) add_stated_work(arguments, *found.work);
  Label label = trace_.label(SliceKind::op, found.name, "cpu_op");
  std::tie(label.tensors, label.pass, label.site) = std::tuple(writer.arguments(tensors), pass, writer.site(site));
  const Id id = writer.label(label);
  return {.label = id, .arguments = writer.arguments(arguments), .operator_label = id, .pass = pass};
}

OperatorLevel StreamOperators::level_of(const Launcher& launcher, bool has_site) {
  const auto [entry, is_new] = levels_.try_emplace({&launcher, has_site});
  if (!is_new) return entry->second;
  const HloOperator found = module_->operator_of(launcher);
  return entry->second =
             level_of(found, has_site ? module_->site_of(launcher) : Site{}, pass_of_name_stack(found.name_stack));
}

OperatorLevel StreamOperators::level_without_program(const StatedOperator& stated) {
  const size_t colon = stated.name_stack.rfind(':');
  const std::string_view stack = stated.name_stack.substr(0, colon);
  const std::string name = stated.instruction.empty()
                               ? "tf::" + std::string(stated.name_stack.substr(colon + 1))
                               : "xla::" + std::string(stated.instruction.substr(0, stated.instruction.find('.')));
  return level_of({name}, {.module = module_of_name_stack(stack)}, pass_of_name_stack(stack));
}

void StreamOperators::pass_on(XprofWork work, std::optional<OperatorLevel> level, bool starts_call) {
  if (level) {
    level->is_first_node = level->is_first_own_work = starts_call ? 1 : 0;
    work.work.captured_path = trace_.writer().captured_level(*level);
  }
  trace_.add_work(work.track, work.times, work.config, work.work);
}

// They belong to these calls if there is one call, or a kernel for each. A fill comes before its kernel.
void StreamOperators::place_waiting(std::span<const Launcher> libraries) {
  const auto kernels = static_cast<size_t>(std::ranges::count_if(waiting_, is_kernel));
  const bool is_clear = kernels > 0 && (libraries.size() == 1 || libraries.size() == kernels);
  size_t call = 0, started_calls = 0;
  for (const XprofWork& work : std::exchange(waiting_, {})) {
    if (!is_clear || call == libraries.size() || work.config.kind == WorkKind::memcpy) {
      pass_on(work, std::nullopt, false);
      continue;
    }
    const bool starts_call = std::exchange(started_calls, call + 1) == call;
    if (starts_call) std::tie(inferred_, first_work_) = std::pair(&libraries[call], work.config.name);
    pass_on(work, level_of(libraries[call], true), starts_call);
    if (is_kernel(work) && libraries.size() > 1) ++call;
  }
}

void StreamOperators::end_launch() {
  std::span<const Launcher> libraries;
  if (last_ != nullptr && last_is_in_launch_ && std::ranges::any_of(waiting_, is_kernel)) {
    const auto rest = std::span(module_->schedule_of(*last_)).subspan(last_->position + 1);
    libraries = {rest.begin(), std::ranges::find(rest, false, &Launcher::is_library)};
    if (!libraries.empty()) last_ = &libraries.back();
  }
  place_waiting(libraries);
  last_is_in_launch_ = false;
}

void StreamOperators::add_from_graph(XprofWork work, const Launcher& named) {
  const std::span<const Launcher> schedule = module_->schedule_of(named);
  const bool goes_on = last_ != nullptr && last_->computation == named.computation;
  const auto libraries_from = [&](size_t first) {
    const std::span<const Launcher> rest = schedule.subspan(first);
    return std::span(rest.begin(), std::ranges::find(rest, false, &Launcher::is_library));
  };
  std::span<const Launcher> libraries = libraries_from(goes_on ? last_->position + 1 : 0);
  // After its last instruction, a program runs again.
  if (libraries.end() == schedule.end()) libraries = libraries_from(0);
  const bool is_next =
      (goes_on || is_at_start_) && libraries.end() != schedule.end() && libraries.end()->signature == named.signature;
  last_ = is_next ? &*libraries.end() : named.has_twin ? nullptr : &named;
  is_at_start_ = false;
  last_is_in_launch_ = true;
  place_waiting(is_next ? libraries : std::span<const Launcher>());
  inferred_ = nullptr;
  pass_on(work, level_of(last_ != nullptr ? *last_ : named, last_ != nullptr), true);
}

void StreamOperators::add(XprofWork work, const StatedOperator& stated) {
  constexpr size_t kMostWaiting = 4096;
  if (std::exchange(launch_, work.work.correlation) != work.work.correlation || waiting_.size() == kMostWaiting)
    end_launch();
  // Some of ROCm's graphs name no program.
  if (stated.module != nullptr && stated.module != module_) {
    end_launch();
    std::tie(module_, last_, is_at_start_) = std::tuple(stated.module, nullptr, true);
  }
  const bool is_eager = !stated.instruction.empty() && !stated.instruction.starts_with("command_buffer");
  const bool is_tensorflows =
      stated.instruction.empty() && holds(stated.name_stack, ":") && !stated.name_stack.ends_with(':');
  if (is_eager || is_tensorflows) {
    const Launcher* launcher = stated.module != nullptr ? stated.module->find(stated.instruction) : nullptr;
    if (launcher != nullptr) std::tie(last_, is_at_start_) = std::pair(launcher, false);
    // A call may launch several kernels, and the next call begins with the same one.
    const std::string_view name = is_eager ? stated.instruction : stated.name_stack;
    // The profile may have left out the name of its first kernels.
    if (std::exchange(inferred_, nullptr) == launcher && launcher != nullptr) operator_ = name;
    const bool starts_call = work.config.stays_on_device() && (name != operator_ || work.config.name == first_work_);
    if (starts_call) std::tie(operator_, first_work_) = std::pair(name, work.config.name);
    return pass_on(work, launcher != nullptr ? level_of(*launcher, true) : level_without_program(stated), starts_call);
  }
  if (module_ == nullptr || is_communication_kernel(std::string(stated.kernel)))
    return pass_on(work, std::nullopt, false);
  const Launcher* named = module_->find(stated.kernel);
  named != nullptr && !named->is_library ? add_from_graph(work, *named) : waiting_.push_back(work);
}

}  // namespace ridgeline
