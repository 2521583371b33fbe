#include "analyzer/analysis/advice/step_evidence.h"

#include <tuple>

#include "analyzer/model/operators/operator_call.h"

namespace ridgeline {

namespace {

// That of the first operator or annotation whose name tells. Without operators, the GPU work is the program's own.
const Framework* framework_of_step(const StepEvidence& step) {
  // A server runs PyTorch, but its user changes the server's settings. The innermost name is the server's own.
  const Framework* server = nullptr;
  for (const SliceRow& slice : step.slices()) {
    if (const SliceRole& role = step.events.roles.of(slice); role.cue == Cue::served_step)
      server = server_of(role.name);
  }
  if (server != nullptr) return server;
  std::set<Id> operators;
  for (const GpuCall& call : step.calls) {
    const Id label = call.work[0]->op_label;
    if (!known(label) || !operators.insert(label).second) continue;
    if (const Framework* found = framework_of(step.trace.text(step.trace.label(label).name))) return found;
  }
  if (operators.empty()) return nullptr;
  for (const SliceRow& slice : step.slices()) {
    if (const Framework* found = framework_of(step.events.roles.of(slice).name)) return found;
  }
  return framework_of_custom_operators();
}

}  // namespace

StepEvidence::StepEvidence(const Trace& of, const Roofline& bounds, KernelNames& kernel_names, Operators& decoded,
                           const Step& one, const AnalysedExcerpt& around, bool repeats)
    : trace(of),
      roofline(bounds),
      names(kernel_names),
      operators(decoded),
      step(one),
      events(around),
      calls(calls_of(of, bounds, around.excerpt.work_launched_in(one.host), one.device)),
      replay(replay_as_recorded(of, one, around, repeats)),
      replayed_ns(replay.step_ns()) {
  replay = without_recording(std::move(replay), one, around);
  step_ns = replay.step_ns();
  framework = framework_of_step(*this);
}

double StepEvidence::saving(const std::function<void(Replay::Segment&)>& change, int64_t most_ns) const {
  Replay changed = replay;
  std::ranges::for_each(changed.segments, change);
  return std::max(0.0, std::min(step_ns - changed.step_ns(), static_cast<double>(most_ns)));
}

double StepEvidence::saving(const Shares& shares, const std::set<const WorkRow*>& not_launched) const {
  const auto shorten = [&](Replay::Segment& segment) {
    if (const auto found = shares.find(segment.work); found != shares.end())
      segment.device_ns *= std::clamp(found->second, 0.0, 1.0);
    if (not_launched.contains(segment.work)) segment.dispatch_ns = segment.gap_ns = 0;
  };
  return shares.empty() ? 0 : saving(shorten);
}

double StepEvidence::saving(const HostTime& less) const {
  Replay changed = replay;
  for (const auto& [position, ns] : less.by_segment)
    changed.segments.at(position).other_ns -= std::min(ns, changed.segments[position].host_ns());
  for (const auto& [position, ns] : less.by_feeder) changed.feeders.at(position).ns -= ns;
  return std::max(0.0, step_ns - changed.step_ns());
}

std::vector<Tensor> StepEvidence::tensors_of(const WorkRow& work) const {
  if (!known(work.op_label)) return {};
  const OperatorCall call(operators.of(work.op_label));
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

void StepEvidence::point_at(const WorkRow& work, Finding& finding) const {
  finding.members.add_work(PathKey::of(work, step.device));
}

void StepEvidence::cite(const WorkRow& work, Finding& finding) const {
  point_at(work, finding);
  finding.blame(trace.site_of_work(work), work.duration);
}

void StepEvidence::cite(const SliceRow& slice, Finding& finding) const {
  finding.members.labels.insert(slice.label);
  finding.blame(line_of(slice), value_or(slice.duration, 0));
}

Site StepEvidence::line_of(const SliceRow& slice) const {
  Site site = trace.site_of_label(slice.label);
  // Operators and calls have been given theirs already.
  Id parent = events.roles.of(slice).kind == SliceKind::range ? slice.parent : kUnknown;
  const std::span<const SliceRow> earlier = events.excerpt.slices_starting_in({kUnknown, slice.start + 1});
  for (auto each = earlier.rbegin(); each != earlier.rend() && site.file.empty() && known(parent); ++each) {
    if (each->id == parent) std::tie(site, parent) = std::pair(trace.site_of_label(each->label), each->parent);
  }
  return site.only_line();
}

Tally StepEvidence::callers_of(const std::set<const SliceRow*>& api_calls) const {
  Tally callers;
  std::map<Id, const SliceRow*> outermost;  // by track
  for (const SliceRow& slice : slices()) {
    const SliceRow*& open = outermost[trace.header().lanes.at(slice.lane).track];
    if (open != nullptr && open->end() <= slice.start) open = nullptr;
    if (open == nullptr && events.roles.of(slice).cause == IdleCause::operators) open = &slice;
    if (api_calls.contains(&slice))
      ++callers[{std::string(events.roles.of(open != nullptr ? *open : slice).name), line_of(slice)}];
  }
  return callers;
}

}  // namespace ridgeline
