// The host cannot launch work as fast as the GPU runs it.

#include "analyzer/analysis/advice/findings.h"

namespace ridgeline {
namespace {

// Between two launches, more time than this many launch calls outside every operator is the program's own work.
constexpr double kLaunchesOfGlue = 10;
constexpr int64_t kFewestLaunchesToBatch = 3;
// Longer than this, a launch is loading or compiling something.
constexpr double kLongestDispatchNs = 1e6;
// Work that takes longer than this on average would keep the GPU busy, were the host not held up otherwise.
constexpr double kLongestShortWorkNs = 150'000;
// Capturing fails at a wait. With up to this many, the model or each of its passes is likely to be free of them.
constexpr size_t kMostWaitsBesideGraph = 4;

// The first wait in each gap between two runs of these launches that are long enough for a graph.
std::set<const SliceRow*> waits_between(const StepEvidence& step, const std::set<Id>& launches) {
  std::set<const SliceRow*> waits;
  const SliceRow* after_last_run = nullptr;
  int64_t run = 0;
  for (const Replay::Segment& segment : step.replay.segments) {
    const bool is_launch = segment.work != nullptr && launches.contains(segment.work->launch);
    if (is_launch && ++run == kFewestLaunchesToBatch && after_last_run != nullptr) waits.insert(after_last_run);
    if (segment.wait != nullptr && std::exchange(run, 0) >= kFewestLaunchesToBatch) after_last_run = segment.wait;
  }
  return waits;
}

Finding find_launch_overhead(const StepEvidence& step) {
  std::set<Id> graphs;
  for (const SliceRow& slice : step.slices()) {
    if (step.events.roles.of(slice).call == CallRole::graph_launch) graphs.insert(slice.id);
  }
  Finding finding;
  std::set<Id> launches;
  int64_t gpu_ns = 0, in_graphs = 0;
  // Choosing the next token stays outside the graph.
  const auto is_in_model = [&](const GpuCall& call) { return !step.trace.site_of_work(*call.work[0]).module.empty(); };
  const bool captures_only_model =
      graphs.empty() && step.step.phase() == Phase::decode && std::ranges::any_of(step.calls, is_in_model);
  for (const GpuCall& call : step.calls) {
    for (const WorkRow* work : call.work) {
      in_graphs += graphs.contains(work->launch) ? 1 : 0;
      if (!known(work->launch) || graphs.contains(work->launch) || (captures_only_model && !is_in_model(call)) ||
          !step.events.roles.of(*work).config.stays_on_device())
        continue;
      launches.insert(work->launch);
      accumulate(gpu_ns, work->running_ns());
      step.point_at(*work, finding);
      // It is the number of launches that costs, not their time.
      finding.blame(step.trace.site_of_work(*work), step.events.cost.launch_ns());
    }
  }
  const double each_ns = static_cast<double>(gpu_ns) / static_cast<double>(std::max<size_t>(launches.size(), 1));
  if (std::ssize(launches) < kFewestLaunchesToBatch || each_ns > kLongestShortWorkNs) return {};
  const auto launch_ns = static_cast<double>(step.events.cost.launch_ns());
  bool starts_graph = true;
  const auto replay_as_graphs = [&](Replay::Segment& segment) {
    // A graph ends at each wait, and the next costs a launch again.
    if (segment.work == nullptr || !launches.contains(segment.work->launch)) {
      starts_graph = starts_graph || segment.wait != nullptr;
      return;
    }
    if (segment.dispatch_ns > kLongestDispatchNs) return;
    segment.dispatch_ns = std::exchange(starts_graph, false) ? std::min(segment.dispatch_ns, 2 * launch_ns) : 0;
    segment.other_ns = std::max(0.0, segment.other_ns - kLaunchesOfGlue * launch_ns);
  };
  finding.saving_ns = step.saving(replay_as_graphs, step.step.ledger.dispatch_ns() - step.step.recording_ns);
  finding.facts = {{"launches", fact::count(launches.size())}, {"each_ns", fact::ns(each_ns)}};
  if (const auto waits = waits_between(step, launches); waits.size() > kMostWaitsBesideGraph) {
    finding.facts.insert({{"waits", fact::count(waits.size())}, {"callers", step.callers_of(waits)}});
    finding.fix = "remove_waits_first";
  }
  if (step.is_opencl()) finding.fix = "fix_without_graphs";
  if (step.step.phase() == Phase::decode) finding.fix = "fix_in_decoding";
  if (in_graphs > std::ssize(launches)) {
    finding.why = "why_beside_graphs";
    finding.fix = "widen_graphs";
  }
  return finding;
}

}  // namespace

Rule launch_overhead_rule() { return {find_launch_overhead}; }

}  // namespace ridgeline
