// Convolutions convert their tensors to another layout and back, and their neighbours run slower kernels.

#include "analyzer/analysis/advice/findings.h"
#include "analyzer/base/pattern.h"
#include "analyzer/model/frameworks/registry.h"

namespace ridgeline {
namespace {

// What is left of their time with channels last, as measured on a ResNet.
constexpr double kShareWithChannelsLast = 0.42;

bool is_slower_with_channels_first(const std::string& kernel) {
  static const Pattern kSlower(
      "batch_norm_(backward|collect_statistics|transform_input)_kernel|_pool_(for|back)ward_nchw");
  return kSlower.is_in(kernel);
}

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
  std::map<Id, double> share_by_name;
  int64_t converting_ns = 0, slower_ns = 0;
  for (const GpuCall& call : step.calls) {
    for (const WorkRow* work : call.work) {
      const Id name = step.events.roles.of(*work).config.name;
      const auto [share, is_new] = share_by_name.try_emplace(name, 1);
      if (is_new && is_slower_with_channels_first(step.trace.text(name))) share->second = kShareWithChannelsLast;
      if (is_new && step.names.of(name).operation == "a change of layout") share->second = 0;
      if (share->second == 1) continue;
      shares[work] = share->second;
      accumulate(share->second == 0 ? converting_ns : slower_ns, work->running_ns());
      step.cite(*work, finding);
    }
  }
  // Without conversions, nothing shows that the convolutions would rather have the other layout.
  if (converting_ns == 0 ||
      std::ranges::any_of(step.calls, [&](const GpuCall& call) { return is_grouped_convolution(step, call); }))
    return {};
  finding.saving_ns = step.saving(shares);
  finding.facts = {{"converting_ns", fact::ns(converting_ns)}, {"slower_ns", fact::ns(slower_ns)}};
  if (slower_ns > 0) finding.why = "why_also_slower";
  return finding;
}

}  // namespace

Rule layout_rule() { return {find_layout}; }

}  // namespace ridgeline
