#include "analyzer/analysis/waiting/time_stacks.h"

#include <ranges>

#include "analyzer/analysis/steps/examination.h"
#include "analyzer/analysis/waiting/host_parts.h"
#include "analyzer/base/text.h"
#include "analyzer/model/kernels/short_names.h"

namespace ridgeline {
namespace {

using Frames = TimeStacks::Frames;

constexpr int64_t kMostEventsStacked = 300'000;

// Without folders, as in "train.py(88): main".
Frames frames_at(const Site& site) {
  if (site.stack.empty()) return site.file.empty() ? Frames{} : Frames{site.place()};
  Frames frames;
  for (const auto part : std::views::split(site.stack, ';')) {
    const std::string frame(part.begin(), part.end());
    frames.insert(frames.begin(), frame.substr(frame.rfind('/', frame.find("): ")) + 1));
  }
  return frames;
}

Frames frames_of_work(const Trace& trace, Id path) {
  Frames frames = frames_at(trace.site_of_path(path));
  const std::string modules = trace.site_of_path(path).module;
  for (const auto part : std::views::split(modules, holds(modules, "/") ? '/' : '.'))
    frames.emplace_back(part.begin(), part.end());
  const std::vector<OperatorLevel> levels = path > 0 ? trace.operator_path(path) : std::vector<OperatorLevel>();
  std::transform(levels.rbegin(), levels.rend(), std::back_inserter(frames),
                 [&](const OperatorLevel& level) { return trace.text(trace.label(level.label).name); });
  return frames;
}

Frames frames_of_idle(const Trace& trace, const HostPart& part, Roles& roles) {
  const HostActivity& activity = *part.activity;
  const bool is_by_sample = activity.outermost == nullptr || activity.cause == IdleCause::data_loading;
  Frames frames;
  if (activity.outermost != nullptr) {
    frames = frames_at(trace.site_of_label(activity.outermost->label));
    frames.emplace_back(operator_of(activity, roles));
    if (activity.innermost != activity.outermost && !is_by_sample)
      frames.emplace_back(roles.of(*activity.innermost).name);
  }
  if (is_by_sample && part.sample != nullptr) {
    std::ranges::copy(frames_at(part.sample->site), std::back_inserter(frames));
    if (!part.sample->leaf.empty() && part.sample->leaf != part.sample->function) frames.push_back(part.sample->leaf);
  }
  return frames.empty() ? Frames{kIdleCauseNames.at(static_cast<size_t>(activity.cause))} : frames;
}

}  // namespace

TimeStacks time_stacks_of(const ProcessSteps& run) {
  const Trace& trace = run.trace();
  TimeStacks stacks;
  std::map<std::pair<Id, Id>, double> gpu_ns;  // by path and name
  examine_main_or_selected(run, kMostEventsStacked, [&](const WeightedStep& each, const AnalysedExcerpt& events) {
    const Step& step = each.step;
    for (const WorkRow& work : events.excerpt.work_launched_in(step.host)) {
      if (trace.header().track_of(work.lane).device == step.device)
        gpu_ns[{value_or(work.path, 0), events.roles.of(work).config.name}] +=
            each.weight * static_cast<double>(work.running_ns());
    }
    stacks.idle_ns[{kIdleCauseNames.at(static_cast<size_t>(IdleCause::device_gap))}] +=
        each.weight * static_cast<double>(step.ledger[IdleCause::device_gap]);
    for (const auto& [thread, time] : events.accounts.waits_for_host(step.device, step.time)) {
      for_each_host_part(events, thread, time, [&](const HostPart& part) {
        stacks.idle_ns[frames_of_idle(trace, part, events.roles)] += each.weight * static_cast<double>(part.ns);
      });
    }
  });
  std::map<Id, size_t> positions;
  std::vector<std::string> names;
  for (const auto& [key, ns] : gpu_ns) {
    if (positions.try_emplace(key.second, names.size()).second) names.push_back(trace.text(key.second));
  }
  names = short_names(names);
  for (const auto& [key, ns] : gpu_ns) {
    Frames frames = frames_of_work(trace, key.first);
    frames.push_back(names[positions[key.second]]);
    stacks.gpu_ns[frames] += ns;
  }
  return stacks;
}

}  // namespace ridgeline
