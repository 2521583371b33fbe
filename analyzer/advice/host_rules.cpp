// Rules for a host that keeps the device waiting.
#include <fmt/format.h>

#include "analyzer/advice/rules.h"
#include "analyzer/base/text.h"

namespace ridgeline::rules {
namespace {

// Between two launches, more time than this many launch calls outside every operator is the program's own work.
constexpr double kLaunchesOfGlue = 10;
constexpr int64_t kFewestLaunchesToBatch = 3;
// Longer than this, a launch is loading or compiling something.
constexpr double kLongestDispatchNs = 1e6;

std::span<const SliceRow> slices_of(const Case& step) {
  return step.scene.excerpt.slices_starting_in(launches_since_last(step.step));
}

bool uses_pytorch(const Case& step) {
  return std::ranges::any_of(step.calls, [](const GpuCall& call) { return known(call.work[0]->op_label); });
}

// Counts each under the outermost operator around it, or else its own name, and its line.
std::map<std::string, int64_t> sites_of(const Case& step, const std::set<const SliceRow*>& calls) {
  std::map<std::string, int64_t> sites;
  std::map<Id, const SliceRow*> outermost;  // by track
  for (const SliceRow& slice : slices_of(step)) {
    const SliceRow*& open = outermost[step.trace.header().lanes.at(slice.lane).track];
    if (open != nullptr && open->end() <= slice.start) open = nullptr;
    if (open == nullptr && step.scene.roles.of(slice).cause == IdleCause::operators) open = &slice;
    if (!calls.contains(&slice)) continue;
    const std::string place = step.line_of(slice).place();
    ++sites[step.scene.roles.of(open != nullptr ? *open : slice).name + (place.empty() ? "" : " at " + place)];
  }
  return sites;
}

// The idle time that the host causes, without the recording's part.
int64_t idle_by_host(const Step& step) {
  return step.ledger[Account::idle] - step.ledger[IdleCause::device_gap] - step.recording_ns;
}

}  // namespace

Finding data_loading(const Case& step) {
  const int64_t idle_ns = step.step.ledger[IdleCause::data_loading];
  Finding finding{step.saving([](Replay::Beat& beat) { beat.loading_ns = 0; }, idle_ns)};
  std::string loader;
  for (const SliceRow& slice : slices_of(step)) {
    if (step.scene.roles.of(slice).cause != IdleCause::data_loading) continue;
    loader = step.scene.roles.of(slice).name;
    step.cite(slice, finding);
  }
  const bool is_inline = loader.find("SingleProcess") != std::string::npos;
  const bool has_workers = loader.find("MultiProcessing") != std::string::npos;
  finding.evidence = fmt::format("The GPU waits for {}", is_inline     ? "a DataLoader that runs in the main process"
                                                         : has_workers ? "a DataLoader whose workers fall behind"
                                                                       : "'" + loader + "'");
  finding.fix = is_inline     ? "Set num_workers and pin_memory=True."
                : has_workers ? "Raise num_workers, set persistent_workers=True, or do less for each sample."
                              : "Prepare the next batch on other threads or processes while this one runs.";
  return finding;
}

Finding launch_overhead(const Case& step) {
  std::set<Id> launches;
  int64_t gpu_ns = 0;
  for (const GpuCall& call : step.calls) {
    accumulate(gpu_ns, call.gpu_ns);
    for (const WorkRow* work : call.work) {
      if (known(work->launch) && step.scene.accounts.facts_of(*work).config.stays_on_device())
        launches.insert(work->launch);
    }
  }
  for (const SliceRow& slice : slices_of(step)) {
    if (step.scene.roles.of(slice).call == CallRole::graph_launch) launches.erase(slice.id);
  }
  if (std::ssize(launches) < kFewestLaunchesToBatch) return {};
  const auto launch_ns = static_cast<double>(step.scene.cost.launch_ns());
  bool starts_graph = true;
  const auto replay_as_graphs = [&](Replay::Beat& beat) {
    // A graph ends at each wait, and the next costs a launch again.
    if (beat.work == nullptr || !launches.contains(beat.work->launch)) {
      starts_graph = starts_graph || beat.drain != nullptr;
      return;
    }
    if (beat.dispatch_ns > kLongestDispatchNs) return;
    beat.dispatch_ns = std::exchange(starts_graph, false) ? std::min(beat.dispatch_ns, 2 * launch_ns) : 0;
    beat.other_ns = std::max(0.0, beat.other_ns - kLaunchesOfGlue * launch_ns);
  };
  const Ledger& ledger = step.step.ledger;
  const auto pieces = static_cast<double>(step.step.launches);
  Finding finding{
      step.saving(replay_as_graphs, ledger.dispatch_ns() - step.step.recording_ns),
      fmt::format("The host cannot keep up with {}, each of about {} on the GPU",
                  counted(step.step.launches, "launch", "launches"), duration(static_cast<double>(gpu_ns) / pieces)),
      uses_pytorch(step) ? "Use torch.compile(model, mode=\"reduce-overhead\") or torch.cuda.graph, or larger batches."
      : step.device().api == "OpenCL" ? "Give each kernel more work, or merge kernels."
                                      : "Capture the step as a CUDA graph, or give each kernel more work."};
  for (const GpuCall& call : step.calls) {
    step.point_at(*call.work[0], finding);
    // It is the number of launches that costs, not their time.
    finding.blame(step.trace.site_of_label(call.work[0]->op_label),
                  step.scene.cost.launch_ns() * std::ssize(call.work));
  }
  return finding;
}

Finding synchronization(const Case& step) {
  Finding finding;
  std::set<const SliceRow*> waits;
  int64_t waited_ns = 0;
  std::set<const SliceRow*> removed;
  const SliceRow* last_copy = nullptr;
  for (const Replay::Beat& beat : step.replay.beats) {
    if (beat.work != nullptr) last_copy = nullptr;
    if (beat.drain == nullptr || step.scene.roles.of(*beat.drain).call == CallRole::allocation) continue;
    removed.insert(beat.drain);
    accumulate(waited_ns, beat.drain->duration);
    // A copy and the wait that follows it are one.
    if (std::exchange(last_copy, beat.drain) != nullptr) continue;
    waits.insert(beat.drain);
    step.cite(*beat.drain, finding);
  }
  const auto go_on = [&](Replay::Beat& beat) {
    if (removed.contains(beat.drain)) beat.drain = nullptr;
  };
  finding.saving_ns = step.saving(go_on, std::min(waited_ns, idle_by_host(step.step)));
  finding.evidence = fmt::format("The host waits for the GPU's queue to drain {}, in {}",
                                 waits.size() == 1 ? "once" : format_count(std::ssize(waits)) + " times",
                                 tally(sites_of(step, waits)));
  finding.fix =
      uses_pytorch(step)
          ? "Keep values on the GPU and read them every few steps; copy with non_blocking=True from pinned memory."
          : "Wait only where the host needs a result, and copy asynchronously from pinned memory.";
  return finding;
}

Finding allocation(const Case& step) {
  Finding finding;
  std::map<std::string, int64_t> calls;
  int64_t total_ns = 0;
  for (const SliceRow& slice : slices_of(step)) {
    const SliceRole& role = step.scene.roles.of(slice);
    if (role.call != CallRole::allocation) continue;
    ++calls[role.name];
    accumulate(total_ns, value_or(slice.duration, 0));
    step.cite(slice, finding);
  }
  if (calls.empty()) return {};
  const auto reuse = [&](Replay::Beat& beat) {
    beat.allocation_ns = 0;
    if (beat.drain != nullptr && step.scene.roles.of(*beat.drain).call == CallRole::allocation) beat.drain = nullptr;
  };
  finding.saving_ns = step.saving(reuse, idle_by_host(step.step));
  finding.evidence = fmt::format("A steady step spends {} in {}", duration(total_ns), tally(calls));
  finding.fix = uses_pytorch(step) ? "Do not call torch.cuda.empty_cache(). If shapes vary, set "
                                     "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."
                                   : "Allocate once, before the loop, or use a pool such as cudaMallocAsync's.";
  return finding;
}

}  // namespace ridgeline::rules
