#include "analyzer/analysis/diff/profile.h"

#include <algorithm>

#include "analyzer/analysis/steps/calls.h"
#include "analyzer/analysis/steps/examination.h"
#include "analyzer/model/kernels/decoded_names.h"

namespace ridgeline {
namespace {

class ProfileBuilder {
 public:
  ProfileBuilder(const Trace& trace, const Roofline& roofline, DiffRows rows)
      : trace_(trace), roofline_(roofline), rows_(rows) {}

  void add(std::span<const WorkRow> launched, size_t match, const AnalysedExcerpt& events) {
    std::set<Id> devices;
    for (const WorkRow& work : launched) devices.insert(trace_.header().track_of(work.lane).device);
    std::map<Profile::Entry*, double> in_step;
    for (const Id device : devices) {
      for (const GpuCall& whole : calls_of(trace_, roofline_, launched, device)) {
        const bool is_operator =
            rows_ != DiffRows::by_kernel && whole.row != nullptr && whole.row->kind != RooflineRow::Kind::kernel;
        if (is_operator) in_step[&add(events.roles, device, whole, true)] += static_cast<double>(whole.gpu_ns);
        for (const WorkRow* work : is_operator ? std::vector<const WorkRow*>() : whole.work)
          in_step[&add(events.roles, device, {whole.row, {work}, work->running_ns()}, false)] +=
              static_cast<double>(work->running_ns());
      }
    }
    for (const auto& [entry, ns] : in_step) entry->per_step[match].add(ns);
    ++profile_.steps_by_match[match];
    ++profile_.steps;
  }

  Profile finish() { return std::move(profile_); }

 private:
  Profile::Entry& entry_for(const GpuCall& call, const Config& config, bool is_operator) {
    if (is_operator) {
      const RooflineRow& row = *call.row;
      if (rows_ == DiffRows::by_name)
        return profile_.entries.try_emplace({row.name, ""}, Profile::Entry{row.short_name}).first->second;
      return profile_.entries
          .try_emplace({row.name, row.inputs.lists().sizes},
                       Profile::Entry{row.short_name, row.inputs, row.message_bytes})
          .first->second;
    }
    // Pinning the memory changes a copy's name, and it is still the same copy.
    const std::string name = trace_.text(config.name);
    return profile_.entries[{config.kind == WorkKind::kernel ? name : name.substr(0, name.find(" (")), ""}];
  }

  Profile::Entry& add(Roles& roles, Id device, const GpuCall& call, bool is_operator) {
    Profile::Entry& entry = entry_for(call, roles.of(*call.work[0]).config, is_operator);
    if (call.is_counted) entry.per_call.add(static_cast<double>(call.gpu_ns));
    const bool is_whole_row = call.row != nullptr && (is_operator || call.row->kind == RooflineRow::Kind::kernel);
    if (is_whole_row && call.is_counted && call.row->performance.work.bytes) {
      entry.bytes = entry.bytes.value_or(0) + *call.row->performance.work.bytes / static_cast<double>(std::max<int64_t>(
                                                                                      1, call.row->performance.calls));
    } else if (!is_operator && known(call.work[0]->bytes)) {
      entry.bytes = entry.bytes.value_or(0) + static_cast<double>(call.work[0]->bytes);
    }
    for (const WorkRow* work : call.work) {
      const Config& config = roles.of(*work).config;
      ++entry.launches;
      accumulate(entry.ns_by_kernel[trace_.text(config.name)], work->running_ns());
      entry.members.add_work(PathKey::of(*work, device));
      const KernelName& name = names_.of(config.name);
      const bool multiplies =
          name.role || (is_whole_row && call.row->performance.work.is_product && call.row->kernels.size() == 1);
      if (name.tensor_cores == true || (name.tensor_cores && multiplies && !entry.tensor_cores))
        entry.tensor_cores = name.tensor_cores;
    }
    return entry;
  }

  const Trace& trace_;
  const Roofline& roofline_;
  DiffRows rows_;
  KernelNames names_{trace_};
  Profile profile_;
};

}  // namespace

Profile profile_of(const ProcessSteps& run, ChosenSteps steps, const Roofline& roofline, DiffRows rows) {
  std::ranges::sort(steps, {}, [](const auto& each) { return each.first.number; });
  ProfileBuilder builder(run.trace(), roofline, rows);
  StepExaminer examiner(run.trace(), run.process(), [&](const WeightedStep& each, const AnalysedExcerpt& events) {
    const auto chosen =
        std::ranges::lower_bound(steps, each.step.number, {}, [](const auto& own) { return own.first.number; });
    if (!run.has_work_by_start())
      return builder.add(events.excerpt.work_launched_in(each.step.host), chosen->second, events);
    std::vector<WorkRow> seen;
    std::ranges::copy_if(events.excerpt.work, std::back_inserter(seen),
                         [&](const WorkRow& work) { return each.step.host.contains(work.start); });
    builder.add(seen, chosen->second, events);
  });
  for (const auto& [step, match] : steps)
    examiner.add({{.number = step.number, .host = step.host, .events = step.events}, 1});
  examiner.finish();
  return builder.finish();
}

}  // namespace ridgeline
