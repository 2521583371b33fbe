#include "analyzer/advice/rules.h"

#include <fmt/ranges.h>

#include "analyzer/base/text.h"

namespace ridgeline::rules {

Case::Case(const Trace& of, const Roofline& bounds, KernelNames& decoded, const Step& one, StepSource source)
    : trace(of),
      roofline(bounds),
      names(decoded),
      step(one),
      scene(*one.scene),
      calls(calls_of(of, bounds, one, launches_since_last(one))),
      replay(replay_of(of, one, source)),
      step_ns(replay.step_ns()) {}

double Case::saving(const std::function<void(Replay::Beat&)>& change, int64_t most_ns) const {
  Replay changed = replay;
  std::ranges::for_each(changed.beats, change);
  return std::max(0.0, std::min(step_ns - changed.step_ns(), static_cast<double>(most_ns)));
}

double Case::saving(const Shares& shares) const {
  const auto shorten = [&](Replay::Beat& beat) {
    if (const auto found = shares.find(beat.work); found != shares.end())
      beat.device_ns *= std::clamp(found->second, 0.0, 1.0);
  };
  return shares.empty() ? 0 : saving(shorten, step.ledger[Account::compute]);
}

std::vector<Tensor> Case::tensors_of(const WorkRow& work) const {
  if (!known(work.op_label)) return {};
  const Label label = trace.label(work.op_label);
  const OperatorCall call(trace.text(label.name), trace.text(label.tensors), {});
  std::vector<Tensor> tensors;
  try {
    for (size_t i = 0; i < call.inputs(); ++i) {
      if (const Tensor* tensor = call.is_list(i) ? nullptr : call.optional_tensor(i)) tensors.push_back(*tensor);
    }
  } catch (const Unmodelled&) {
    return {};
  }
  return tensors;
}

void Case::point_at(const WorkRow& work, Finding& finding) const {
  finding.members.add_work_on_path({work.config, step.device, value_or(work.path, 0)});
}

void Case::cite(const WorkRow& work, Finding& finding) const {
  point_at(work, finding);
  finding.blame(trace.site_of_label(work.op_label), work.duration);
}

void Case::cite(const SliceRow& slice, Finding& finding) const {
  finding.members.labels.insert(slice.label);
  finding.blame(line_of(slice), value_or(slice.duration, 0));
}

Site Case::line_of(const SliceRow& slice) const {
  Site site = trace.site_of_label(slice.label);
  // Operators and calls have been given theirs already.
  Id parent = scene.roles.of(slice).kind == SliceKind::range ? slice.parent : kUnknown;
  const std::span<const SliceRow> earlier = scene.excerpt.slices_starting_in({kUnknown, slice.start + 1});
  for (auto each = earlier.rbegin(); each != earlier.rend() && site.file.empty() && known(parent); ++each) {
    if (each->id == parent) std::tie(site, parent) = std::pair(trace.site_of_label(each->label), each->parent);
  }
  return site.only_line();
}

std::string tally(const std::map<std::string, int64_t>& counts) {
  constexpr size_t kMostNamed = 3;
  std::vector<std::pair<std::string, int64_t>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater{}, [](const auto& entry) { return entry.second; });
  std::vector<std::string> parts;
  for (const auto& [name, count] : std::span(sorted).first(std::min(kMostNamed, sorted.size())))
    parts.push_back(count > 1 && sorted.size() > 1 ? fmt::format("{} ({})", name, format_count(count)) : name);
  return fmt::format("{}{}", fmt::join(parts, ", "), sorted.size() > kMostNamed ? " and others" : "");
}

std::string duration(double ns) { return format_duration(ns); }

}  // namespace ridgeline::rules
