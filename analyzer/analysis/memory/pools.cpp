#include "analyzer/analysis/memory/pools.h"

#include <algorithm>
#include <cmath>
#include <csignal>

#include "analyzer/store/tiles.h"

namespace ridgeline {
namespace {

class PoolReader {
 public:
  PoolReader(const Selection& selection, Id track)
      : trace_(selection.trace()),
        header_(trace_.header()),
        time_(selection.filter().time),
        track_(header_.tracks.at(track)),
        lanes_(trace_.lanes_where([&](const Lane& lane, const Track&) { return lane.track == track; })),
        pool_{.track = track, .is_drivers = known(track_.device), .gpu = track_.ordinal} {}

  Pool read(const MemoryTotals& totals) {
    pool_.peak_bytes = totals.peak_bytes;
    pool_.peak_ns = std::max({totals.peak_ns, time_.from, header_.start_ns});
    const std::optional<MemoryRow> peak = first_row_at(totals.peak_ns, [&](const MemoryRow& row) {
      // Of an event before the selected time, only what it left in use counts.
      return (row.start < time_.from ? row.in_use : std::max(row.in_use, row.in_use - row.bytes)) == totals.peak_bytes;
    });
    if (!peak) trace_.database().fail_as_damaged("the peak of memory has no event");
    if (peak->bytes > 0 && peak->start == pool_.peak_ns) pool_.peak_allocation = peak;
    if (totals.last_refusal_ns >= time_.from && known(totals.last_refusal_ns))
      pool_.last_refusal =
          first_row_at(totals.last_refusal_ns, [](const MemoryRow& row) { return known(row.refused_bytes); });
    pool_.ran_out = pool_.last_refusal && !got_over(*pool_.last_refusal);
    const MemoryRow& moment = pool_.last_refusal && pool_.ran_out ? *pool_.last_refusal : *peak;
    pool_.in_use_bytes = pool_.ran_out ? moment.in_use : pool_.peak_bytes;
    pool_.has_totals = known(peak->address) || peak->bytes == 0 || pool_.is_drivers;
    add_holders(moment);
    add_reserve(std::max(moment.start, time_.from));
    find_capacity();
    return std::move(pool_);
  }

 private:
  template <class Predicate>
  [[nodiscard]] std::optional<MemoryRow> first_row_at(int64_t time_ns, const Predicate& is_wanted) const {
    std::optional<MemoryRow> found;
    trace_.scan<MemoryRow>(lanes_, {time_ns, time_ns + 1}, [&](const MemoryRow& row) {
      if (!found && is_wanted(row)) found = row;
    });
    return found;
  }

  // cuDNN, for one, asks for less and less until it gets it.
  [[nodiscard]] bool got_over(const MemoryRow& refusal) const {
    const int64_t status = header_.exit_status;
    const std::optional<MemoryRow> next = Trace::Cursor<MemoryRow>(trace_, lanes_, {refusal.start + 1}).next();
    return status == 0 || status == 128 + SIGINT || status == 128 + SIGTERM || pool_.peak_ns > refusal.start ||
           (next && next->bytes > 0 && next->label == refusal.label);
  }

  void add_holders(const MemoryRow& moment) {
    // The peak may be what a release ended.
    const bool counts_itself = moment.in_use == pool_.in_use_bytes;
    std::vector<TimeRange> edges = merge_tiles(trace_.database(), {kUnknown, moment.start}, pool_.holders);
    edges.push_back({moment.start, moment.start + 1});
    for (const TimeRange edge : edges) {
      trace_.scan<MemoryRow>(lanes_, edge, [&](const MemoryRow& row) {
        const bool is_earlier =
            row.start < moment.start || row.id < moment.id || (row.id == moment.id && counts_itself);
        if (is_earlier && row.is_traced != 0)
          pool_.holders[HeldTotals::key_of(row, pool_.track, pool_.is_drivers)].add(row);
      });
    }
    std::erase_if(pool_.holders,
                  [&](const auto& entry) { return entry.first.track != pool_.track || entry.second.bytes <= 0; });
    int64_t traced_bytes = 0;
    for (const auto& [key, held] : pool_.holders) accumulate(traced_bytes, held.bytes);
    pool_.untraced_bytes = std::max<int64_t>(0, pool_.in_use_bytes - traced_bytes);
  }

  void add_reserve(int64_t moment_ns) {
    const std::vector<Id> lanes = trace_.lanes_where([&](const Lane&, const Track& track) {
      return track.kind == TrackKind::counter && is_of_pytorchs_memory(track) && !pool_.is_drivers &&
             track.process == track_.process && track.ordinal == track_.ordinal;
    });
    const auto add = [&](const CounterRow& row) {
      pool_.peak_reserved_bytes = std::max<int64_t>(pool_.peak_reserved_bytes, std::llround(row.value));
      if (row.start <= moment_ns) pool_.reserved_bytes = std::llround(row.value);
    };
    trace_.scan_last_before<CounterRow>(lanes, time_.from, add);
    trace_.scan<CounterRow>(lanes, time_, add);
  }

  // Any track of the process that has the same number knows the device.
  void find_capacity() {
    for (const Track& track : header_.tracks) {
      const bool is_same = pool_.is_drivers
                               ? track.device == track_.device
                               : known(track.device) && track.process == track_.process &&
                                     track.ordinal == track_.ordinal && header_.devices[track.device].api != "OpenCL";
      if (is_same) pool_.capacity_bytes = header_.devices[track.device].properties.memory_bytes;
    }
  }

  const Trace& trace_;
  const Header& header_;
  TimeRange time_;
  const Track& track_;
  std::vector<Id> lanes_;
  Pool pool_;
};

}  // namespace

bool is_explained_by_tensors(const Header& header, const Track& pool) {
  return known(pool.device) && header.devices[pool.device].api != "OpenCL" &&
         std::ranges::any_of(header.tracks, [&](const Track& track) {
           return track.kind == TrackKind::memory && is_of_pytorchs_memory(track) && track.process == pool.process &&
                  track.ordinal == pool.ordinal;
         });
}

std::vector<Pool> pools_of(const Selection& selection, size_t most) {
  const Header& header = selection.trace().header();
  std::vector<std::pair<Id, MemoryTotals>> tracks;
  for (const auto& [key, totals] : selection.memory_totals()) {
    const bool is_used = totals.peak_bytes > 0 || known(totals.last_refusal_ns);
    if (is_used && !is_explained_by_tensors(header, header.tracks.at(key.track)))
      tracks.emplace_back(key.track, totals);
  }
  std::ranges::sort(tracks, std::greater{}, [&](const auto& entry) {
    const auto& [track, totals] = entry;
    return std::tuple(known(totals.last_refusal_ns), known(header.tracks[track].ordinal), totals.peak_bytes, -track);
  });
  tracks.resize(std::min(tracks.size(), most));
  std::vector<Pool> pools;
  for (const auto& [track, totals] : tracks) pools.push_back(PoolReader(selection, track).read(totals));
  return pools;
}

}  // namespace ridgeline
