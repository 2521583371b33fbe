#include "analyzer/analysis/kernels/kernel_lines.h"

#include <algorithm>

namespace ridgeline {

KernelLines::KernelLines(const Selection& selection) : trace_(selection.trace()) {
  if (!known(trace_.database().integer("SELECT 1 FROM sites"))) return;
  for (const auto& [key, totals] : selection.path_totals())
    times_and_paths_[{key.config, key.device}].emplace_back(totals.gpu_ns, key.path);
}

Site KernelLines::costliest(const KernelGroup& group) const {
  // A program whose shapes keep changing has a path for each.
  constexpr size_t kMostPathsRead = 2000;
  std::vector<std::pair<int64_t, Id>> paths;
  for (const PathKey& key : group.members.work) {
    const auto found = times_and_paths_.find({key.config, key.device});
    if (found != times_and_paths_.end()) paths.insert(paths.end(), found->second.begin(), found->second.end());
  }
  std::ranges::sort(paths, std::greater{});
  paths.resize(std::min(paths.size(), kMostPathsRead));
  TimeBySite times;
  for (const auto& [ns, path] : paths) accumulate(times[trace_.site_of_path(path).only_line()], ns);
  return costliest_of(times);
}

}  // namespace ridgeline
