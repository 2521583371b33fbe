// Convolutions convert their tensors to another layout and back, and their neighbours run slower kernels.

#include "analyzer/analysis/advice/findings.h"
#include "analyzer/model/frameworks/registry.h"

namespace ridgeline {
namespace {

// What is left of their time with channels last, as measured on a ResNet.
constexpr double kShareWithChannelsLast = 0.42;

// cuDNN's kernels for those can lose with channels last what the rest wins. Depthwise ones do not.
bool is_grouped_convolution(const StepEvidence& step, const GpuCall& call) {
  if (call.row == nullptr || !means(call.row->name, Meaning::convolution) || means(call.row->name, Meaning::gradient) ||
      call.row->name.find("transpose") != std::string::npos)
    return false;
  const std::vector<Tensor> tensors = step.tensors_of(*call.work.back());
  return tensors.size() >= 2 && tensors[0].rank() >= 4 && tensors[1].rank() >= 4 && tensors[1].size(1) > 1 &&
         tensors[1].size(1) < tensors[0].size(1);
}

Finding find_layout(const StepEvidence& step) {
  Finding finding;
  StepEvidence::Shares shares;
  int64_t converting_ns = 0, slower_ns = 0;
  for (const GpuCall& call : step.calls) {
    for (const WorkRow* work : call.work) {
      const KernelName& name = step.names.of(step.events.roles.of(*work).config.name);
      if (!name.converts_layout && !name.has_faster_twin_for_channels_last) continue;
      shares[work] = name.converts_layout ? 0 : kShareWithChannelsLast;
      accumulate(name.converts_layout ? converting_ns : slower_ns, work->running_ns());
      step.cite(*work, finding);
    }
  }
  // Without conversions, nothing shows that the convolutions would rather have the other layout.
  if (converting_ns == 0 ||
      std::ranges::any_of(step.calls, [&](const GpuCall& call) { return is_grouped_convolution(step, call); }))
    return {};
  finding.saving_ns = step.saving(shares);
  finding.facts = {{"converting_ns", fact::ns_in_step(converting_ns)}, {"slower_ns", fact::ns_in_step(slower_ns)}};
  if (slower_ns > 0) finding.why = "why_also_slower";
  return finding;
}

}  // namespace

Rule layout_rule() { return {find_layout}; }

}  // namespace ridgeline
