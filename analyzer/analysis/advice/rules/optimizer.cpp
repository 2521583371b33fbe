// Adam passes over memory once for each of its operations, where one kernel could do them all.

#include "analyzer/analysis/advice/findings.h"
#include "analyzer/model/frameworks/registry.h"

namespace ridgeline {
namespace {

// The fused kernel reads four tensors and writes three, a little slower than the last unfused pass moves its four.
constexpr double kFusedOverLastPass = 7.0 / 4 / 0.85;

Finding find_optimizer(const StepEvidence& step) {
  std::string name;
  for (const SliceRow& slice : step.slices()) {
    const SliceRole& role = step.events.roles.of(slice);
    if (role.cue == Cue::optimizer_step && role.name.find("#Adam") != std::string_view::npos)
      name = role.name.substr(role.name.find('#') + 1);
  }
  name = name.substr(0, name.find('.'));
  if (name != "Adam" && name != "AdamW") return {};
  Finding finding;
  std::set<const WorkRow*> work;
  int64_t gpu_ns = 0, last_pass_ns = 0, last_pass_launches = 0;
  for (const GpuCall& call : step.calls) {
    if (call.row == nullptr || call.work[0]->pass != Pass::optimizer || !means(call.row->name, Meaning::builtin))
      continue;
    accumulate(gpu_ns, call.gpu_ns);
    work.insert(call.work.begin(), call.work.end());
    for (const WorkRow* each : call.work) step.cite(*each, finding);
    if (!means(call.row->name, Meaning::last_pass_of_adam)) continue;
    accumulate(last_pass_ns, call.gpu_ns);
    last_pass_launches += std::ssize(call.work);
  }
  if (last_pass_ns == 0) return {};
  const double share =
      std::min(1.0, kFusedOverLastPass * static_cast<double>(last_pass_ns) / static_cast<double>(gpu_ns));
  const double share_of_launches =
      std::min(1.0, 2 * static_cast<double>(last_pass_launches) / static_cast<double>(work.size()));
  bool is_first = true;
  finding.saving_ns = step.saving([&](Replay::Segment& segment) {
    if (!work.contains(segment.work)) return;
    segment.device_ns *= share;
    // Before its first launch it gathers the tensors, as the fused one does. After that, Python works out their step
    // sizes.
    if (std::exchange(is_first, false)) return;
    segment.other_ns *= share_of_launches;
    segment.dispatch_ns *= share_of_launches;
    segment.gap_ns *= share_of_launches;
  });
  finding.facts = {{"optimizer", name}, {"kernels", fact::count(work.size())}, {"gpu_ns", fact::ns_in_step(gpu_ns)}};
  return finding;
}

}  // namespace

Rule optimizer_rule() { return {find_optimizer}; }

}  // namespace ridgeline
