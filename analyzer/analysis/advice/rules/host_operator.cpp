// An operator keeps the host for far longer than launching its work would take.

#include "analyzer/analysis/advice/findings.h"
#include "analyzer/model/frameworks/registry.h"

namespace ridgeline {
namespace {

constexpr int64_t kShortestStallNs = 1'000'000;

struct Stalls {
  int64_t ns = 0;
  std::set<const SliceRow*> operators;
  StepEvidence::HostTime time;
};

Finding find_host_operator(const StepEvidence& step) {
  // The forward and the backward operator of a library that plans have one cause.
  std::map<std::string_view, Stalls> by_name;
  for (int64_t position = -1; const Replay::Segment& segment : step.replay.segments) {
    ++position;
    if (length_of(segment.time) < kShortestStallNs) continue;
    std::map<const SliceRow*, int64_t> own_ns;
    step.events.host().for_each(segment.thread, segment.time, [&](const HostActivity& activity, TimeRange time) {
      if (activity.cause == IdleCause::operators && activity.innermost_operator != nullptr)
        own_ns[activity.innermost_operator] += length_of(time);
    });
    for (const auto& [slice, ns] : own_ns) {
      const SliceRole& role = step.events.roles.of(*slice);
      // Compiled code and Python's own nodes hide many operators, or the user's code.
      if (ns < kShortestStallNs || (!means(role.name, Meaning::builtin) && !means(role.name, Meaning::library_call)))
        continue;
      Stalls& stalls = by_name[means(role.name, Meaning::plans_each_shape) ? "" : role.name];
      accumulate(stalls.ns, ns);
      stalls.operators.insert(slice);
      stalls.time.by_segment[position] += static_cast<double>(ns);
    }
  }
  const auto worst = std::ranges::max_element(by_name, {}, [](const auto& entry) { return entry.second.ns; });
  if (worst == by_name.end()) return {};
  const Stalls& stalls = worst->second;
  Finding finding{step.saving(stalls.time)};
  Tally operators;
  bool launches = false;
  for (const SliceRow* slice : stalls.operators) {
    operators[{std::string(step.events.roles.of(*slice).name), {}}] = 1;
    launches = launches || value_or(slice->gpu_count, 0) > 0;
    step.cite(*slice, finding);
  }
  finding.facts = {{"operators", operators}, {"host_ns", fact::ns_in_step(stalls.ns)}};
  if (worst->first.empty()) {
    finding.why = "why_planning";
    finding.fix = "avoid_planning";
  } else if (!launches) {
    finding.why = "why_on_cpu";
    finding.fix = "move_to_gpu";
  }
  return finding;
}

}  // namespace

Rule host_operator_rule() { return {.in_step = find_host_operator, .needs_repetition = true}; }

}  // namespace ridgeline
