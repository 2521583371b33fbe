// The host cannot launch work as fast as the GPU runs it.

#include "analyzer/analysis/advice/findings.h"

namespace ridgeline {
namespace {

// Between two launches, more time than this many launch calls outside every operator is the program's own work.
constexpr double kLaunchesOfGlue = 10;
constexpr int64_t kFewestLaunchesToBatch = 3;
// Longer than this, a launch is loading or compiling something.
constexpr double kLongestDispatchNs = 1e6;

Finding find_launch_overhead(const StepEvidence& step) {
  std::set<Id> launches;
  int64_t gpu_ns = 0;
  for (const GpuCall& call : step.calls) {
    accumulate(gpu_ns, call.gpu_ns);
    for (const WorkRow* work : call.work) {
      if (known(work->launch) && step.events.roles.of(*work).config.stays_on_device()) launches.insert(work->launch);
    }
  }
  for (const SliceRow& slice : step.slices()) {
    if (step.events.roles.of(slice).call == CallRole::graph_launch) launches.erase(slice.id);
  }
  if (std::ssize(launches) < kFewestLaunchesToBatch) return {};
  const auto launch_ns = static_cast<double>(step.events.cost.launch_ns());
  bool starts_graph = true;
  const auto replay_as_graphs = [&](Replay::Segment& segment) {
    // A graph ends at each wait, and the next costs a launch again.
    if (segment.work == nullptr || !launches.contains(segment.work->launch)) {
      starts_graph = starts_graph || segment.drain != nullptr;
      return;
    }
    if (segment.dispatch_ns > kLongestDispatchNs) return;
    segment.dispatch_ns = std::exchange(starts_graph, false) ? std::min(segment.dispatch_ns, 2 * launch_ns) : 0;
    segment.other_ns = std::max(0.0, segment.other_ns - kLaunchesOfGlue * launch_ns);
  };
  const Ledger& ledger = step.step.ledger;
  const auto pieces = static_cast<double>(step.step.launches);
  Finding finding{
      step.saving(replay_as_graphs, ledger.dispatch_ns() - step.step.recording_ns),
      {{"launches", fact::count(step.step.launches)}, {"each_ns", fact::ns(static_cast<double>(gpu_ns) / pieces)}}};
  if (step.framework == nullptr && step.device().api == "OpenCL") finding.fix = "fix_without_graphs";
  for (const GpuCall& call : step.calls) {
    step.point_at(*call.work[0], finding);
    // It is the number of launches that costs, not their time.
    finding.blame(step.trace.site_of_work(*call.work[0]), step.events.cost.launch_ns() * std::ssize(call.work));
  }
  return finding;
}

}  // namespace

Rule launch_overhead_rule() { return {find_launch_overhead}; }

}  // namespace ridgeline
