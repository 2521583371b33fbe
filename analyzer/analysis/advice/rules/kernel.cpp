#include "analyzer/analysis/advice/rules/kernel.h"

#include "analyzer/analysis/advice/findings.h"
#include "analyzer/analysis/advice/rules/kernel_savings.h"
#include "analyzer/model/frameworks/registry.h"
#include "analyzer/model/kernels/occupancy.h"

namespace ridgeline {
namespace {

constexpr double kLeastShareOfLine = 0.2;

Amount percent_of(double share) { return fact::count(std::llround(100 * share)); }

std::string_view fix_for_occupancy(const LaunchShape& shape, const DeviceProperties& device, double wanted) {
  const Occupancy room = occupancy_of(shape, device);
  if (room.waves < 1 || !(room.fraction < wanted)) return "more_threads";
  return room.limiter == Limiter::registers       ? "fewer_registers"
         : room.limiter == Limiter::shared_memory ? "less_shared_memory"
                                                  : "larger_blocks";
}

Finding find_kernel(const StepEvidence& step) {
  KernelSavings savings(step);
  for (const GpuCall& call : step.calls) {
    const RooflineRow::Kernel* kernel = call.row != nullptr ? call.row->kernel_at_fault() : nullptr;
    if (kernel == nullptr || !library_of(*call.row, step.names.of(kernel->config.name)).empty()) continue;
    for (const WorkRow* work : call.work) {
      if (step.events.roles.of(*work).config.name != kernel->config.name) continue;
      Finding like = finding_about(*kernel->inspected, step.device().properties, call.row->short_name);
      // Writes are waited for at the closing brace, which is never at fault.
      for (const StalledLine& line : kernel->inspected->lines) {
        if (line.stall != "drain" && line.share >= kLeastShareOfLine)
          like.blame({line.file, line.line}, std::llround(1e6 * line.share));
      }
      const GpuCall own{call.row, {work}, work->running_ns()};
      savings.add({&own, 1}, kernel->diagnosis()->share_left, like);
    }
  }
  return std::move(savings).finding_of_best();
}

}  // namespace

Finding finding_about(const InspectedKernel& kernel, const DeviceProperties& device, const std::string& name) {
  using Form = Diagnosis::Form;
  const auto [cause, form, found, needed, share_left] =
      kernel.diagnosis.value();  // NOLINT(bugprone-unchecked-optional-access)
  Finding finding{.facts = {{"name", name}, {"cause", kCauseNames.at(static_cast<size_t>(cause))}}};
  const auto say = [&](std::string_view why, std::string_view fix, Facts facts) {
    std::tie(finding.why, finding.fix) = std::pair(why, fix);
    finding.facts.merge(facts);
  };
  switch (cause) {
    case Cause::uncoalesced:
      say("uncoalesced", "coalesce",
          {{"accesses", form == Form::stores ? "stores" : "loads"},
           {"sectors", fact::count(std::llround(found))},
           {"needed_sectors", fact::count(std::llround(needed))}});
      break;
    case Cause::bank_conflicts: say("bank_conflicts", "pad_rows", {{"conflicts", fact::number(found)}}); break;
    case Cause::spills:
      say("spills", "avoid_spills",
          {{"local_bytes", fact::bytes(found)},
           {"useful_bytes", fact::bytes(needed)},
           {"registers", fact::count(kernel.config.shape.registers)}});
      break;
    case Cause::atomics:
      say(form == Form::in_shared_memory ? "shared_atomics" : "atomics",
          form == Form::in_shared_memory ? "combine_in_warp" : "combine_in_block",
          {{"busy_percent", percent_of(found)}});
      break;
    case Cause::fp64:
      say(form == Form::by_conversion ? "converts_to_fp64" : "fp64", "use_floats",
          {{"operations", fact::count(std::llround(found))}, {"conversions", fact::count(std::llround(needed))}});
      break;
    case Cause::divergence:
      say("divergence", "converge", {{"active_threads", fact::count(std::llround(found))}});
      break;
    case Cause::occupancy:
      say("occupancy", fix_for_occupancy(kernel.config.shape, device, needed),
          {{"occupancy_percent", percent_of(found)}});
      break;
    case Cause::barrier: say("barrier", "even_out", {{"waiting_percent", percent_of(found)}}); break;
  }
  return finding;
}

std::string library_of(const RooflineRow& owner, const KernelName& name) {
  if (!name.library.empty()) return name.library;
  const bool is_others = owner.kind == RooflineRow::Kind::op &&
                         (means(owner.name, Meaning::builtin) || means(owner.name, Meaning::library_call) ||
                          owner.name.starts_with("xla::"));
  return is_others ? owner.name : "";
}

Rule kernel_rule() { return {find_kernel}; }

}  // namespace ridgeline
