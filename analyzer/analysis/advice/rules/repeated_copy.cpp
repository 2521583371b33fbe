// Every step copies the weights to the GPU.

#include "analyzer/analysis/advice/findings.h"
#include "analyzer/analysis/advice/rules/step_copies.h"
#include "analyzer/model/frameworks/registry.h"

namespace ridgeline {
namespace {

// The sizes of the weights of the step's products. They are sorted, since a weight may be transposed.
std::set<Sizes> weights_of(const StepEvidence& step) {
  std::set<Sizes> weights;
  for (const GpuCall& call : step.calls) {
    if (call.row == nullptr || call.row->kind != RooflineRow::Kind::op || !call.row->performance.work.is_product)
      continue;
    const std::string& name = call.row->name;
    const size_t position = means(name, Meaning::product_with_bias_first) ? 2 : 1;
    std::vector<Tensor> tensors = step.tensors_of(*call.work.back());
    if (means(name, Meaning::gradient) || call.work.back()->pass == Pass::backward || tensors.size() <= position)
      continue;
    std::ranges::sort(tensors[position].sizes);
    std::ranges::sort(tensors[position - 1].sizes);
    // If the input has the same sizes, the copy may be of that.
    if (tensors[position].sizes != tensors[position - 1].sizes) weights.insert(tensors[position].sizes);
  }
  return weights;
}

Finding find_repeated_copy(const StepEvidence& step) {
  Finding finding;
  std::optional<std::set<Sizes>> weights;
  const Copies copies = copies_where(
      step,
      [&](const WorkRow& work, const Config& config) {
        std::vector<Tensor> tensors =
            config.direction == Direction::htod ? step.tensors_of(work) : std::vector<Tensor>();
        if (tensors.empty()) return false;
        if (!weights) weights = weights_of(step);
        std::ranges::sort(tensors[0].sizes);
        return weights->contains(tensors[0].sizes);
      },
      finding);
  bool follows_copy = false;
  const auto keep_on_device = [&](Replay::Segment& segment) {
    if (segment.work != nullptr) follows_copy = copies.work.contains(segment.work);
    if (!follows_copy) return;
    segment.device_ns = 0;
    segment.wait = nullptr;
  };
  finding.saving_ns = copies.work.empty() ? 0 : step.saving(keep_on_device, step.step.ledger[Account::copy]);
  finding.facts = {{"bytes", fact::bytes(copies.bytes)}, {"tensors", fact::count(copies.work.size())}};
  return finding;
}

}  // namespace

Rule repeated_copy_rule() { return {find_repeated_copy}; }

}  // namespace ridgeline
