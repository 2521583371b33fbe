#include "analyzer/analysis/memory/growth.h"

#include <algorithm>

#include "analyzer/analysis/memory/holders.h"
#include "analyzer/base/stable_sort.h"
#include "analyzer/store/tiles.h"

namespace ridgeline {
namespace {

constexpr size_t kMostReadings = 32;
constexpr size_t kFewestReadings = 4;

// The ends of some steps, from the first to the last.
std::vector<int64_t> times_to_read(const StepGroup& group) {
  std::set<int64_t> all{group.first.host.to, group.last.host.to};
  for (const WeightedStep& each : group.sample) all.insert(each.step.host.to);
  const std::vector<int64_t> sorted(all.begin(), all.end());
  std::vector<int64_t> times;
  const size_t count = std::min(sorted.size(), kMostReadings);
  for (size_t i = 0; i < count; ++i) times.push_back(sorted[i * (sorted.size() - 1) / std::max<size_t>(count - 1, 1)]);
  return times;
}

// Inputs of varying size make it go up and down, and a cache fills and then stays. A leak leaves each quarter of the
// run above the one before last, and rises in most of them.
bool keeps_growing(std::span<const int64_t> readings) {
  if (readings.size() < kFewestReadings) return false;
  const auto quarter = [&](size_t i) {
    return std::ranges::minmax(
        readings.subspan(i * readings.size() / 4, (i + 1) * readings.size() / 4 - i * readings.size() / 4));
  };
  const size_t levels = std::set(readings.begin(), readings.end()).size();
  return quarter(2).min > quarter(0).max && quarter(3).min > quarter(1).max && quarter(3).max > quarter(2).max &&
         3 * levels > readings.size();
}

// Where nearly all of the growth is in the first half, as when a cache fills, only the second says how it goes on.
size_t start_of_last_rate(std::span<const int64_t> readings) {
  const size_t middle = readings.size() / 2;
  return readings.back() - readings[middle] < (readings.back() - readings.front()) / 8 ? middle : 0;
}

std::vector<MemoryGrowth::Holder> holders_of_growth(const Trace& trace, Id track, const std::vector<Id>& lanes,
                                                    TimeRange time, int64_t steps) {
  TotalsMap<HeldTotals> changes;
  const bool by_size = known(trace.header().tracks[track].device);
  for (const TimeRange edge : merge_tiles(trace.database(), time, changes)) {
    trace.scan<MemoryRow>(lanes, edge, [&](const MemoryRow& row) {
      if (row.is_traced != 0) changes[HeldTotals::key_of(row, track, by_size)].add(row);
    });
  }
  std::map<std::pair<Site, std::string>, int64_t> by_line;
  for (const auto& [key, change] : changes) {
    if (key.track == track && key.label != 0)
      accumulate(by_line[{trace.site_of_label(key.label).only_line(), allocating_operator(trace, key.label)}],
                 change.bytes);
  }
  std::vector<MemoryGrowth::Holder> holders;
  for (const auto& [key, bytes] : by_line) {
    if (bytes / steps > 0) holders.push_back({key.first, key.second, bytes / steps});
  }
  sort_stably(holders, std::greater{}, &MemoryGrowth::Holder::bytes_per_step);
  return holders;
}

}  // namespace

std::optional<MemoryGrowth> growth_of(const ProcessSteps& run) {
  if (!run.repeats()) return std::nullopt;
  const Trace& trace = run.trace();
  const Header& header = trace.header();
  const std::vector<int64_t> times = times_to_read(*run.main());
  const int64_t steps = std::max<int64_t>(run.main()->count - 1, 1);
  std::optional<MemoryGrowth> fastest;
  for (Id track = 0; track < std::ssize(header.tracks); ++track) {
    const Track& pool = header.tracks[track];
    if (pool.kind != TrackKind::memory || pool.process != run.process() || is_explained_by_tensors(header, pool))
      continue;
    const std::vector<Id> lanes =
        trace.lanes_where([&](const Lane& lane, const Track&) { return lane.track == track; });
    std::vector<int64_t> readings(times.size());
    for (size_t i = 0; i < times.size(); ++i)
      trace.scan_last_before<MemoryRow>(lanes, times[i], [&](const MemoryRow& row) {
        readings[i] = std::clamp(row.in_use, -kLargestTimeNs, kLargestTimeNs);
      });
    const size_t first = start_of_last_rate(readings);
    const int64_t grown = readings.back() - readings[first];
    const int64_t own_steps = std::max<int64_t>(
        first == 0 ? steps : steps * std::ssize(std::span(readings).subspan(first + 1)) / (std::ssize(readings) - 1),
        1);
    const bool is_settling = first > 0 && grown < readings.back() / 100;
    const int64_t bytes_per_step =
        !is_settling && keeps_growing(std::span(readings).subspan(first)) ? grown / own_steps : 0;
    if (fastest && bytes_per_step <= fastest->bytes_per_step) continue;
    fastest = {track, bytes_per_step, readings[first], readings.back()};
    if (bytes_per_step > 0)
      fastest->holders = holders_of_growth(trace, track, lanes, {times[first], times.back()}, own_steps);
  }
  return fastest;
}

}  // namespace ridgeline
