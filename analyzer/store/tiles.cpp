#include "analyzer/store/tiles.h"

#include <algorithm>

#include "analyzer/store/sampled_totals.h"

namespace ridgeline {
namespace {

constexpr int kFanOutBits = 4;
// GPU work and the ranges around it are totalled some time after they start.
constexpr int64_t kTilesKeptOpen = 3;
// Bounds memory when every event has a name of its own.
constexpr size_t kMostKeysInMemory = 100'000;

// Every report on the whole run reads the work by path, whose totals are small. Unless they are merged on the upper
// levels, a run that keeps coming back to many shapes has them once for each time.
template <class Totals>
constexpr size_t most_keys_on(int level) {
  return std::is_same_v<Totals, PathTotals> && level >= 2 ? 5 * kMostKeysInMemory : kMostKeysInMemory;
}

constexpr int64_t tiles_per_node(int level) { return int64_t{1} << (kFanOutBits * level); }

// Up to the first level on which one node covers every tile.
int levels_for(int64_t tiles) {
  int levels = 1;
  while (levels < TileWriter::kLevels && tiles_per_node(levels - 1) < tiles) ++levels;
  return levels;
}

}  // namespace

TileWriter::TileWriter(const Database& database, int64_t events_per_tile)
    : events_per_tile_(events_per_tile),
      insert_tile_(database, "INSERT INTO tiles VALUES (?,?)"),
      insert_totals_(database, "INSERT INTO tile_totals VALUES (?,?,?,?)") {
  insert_tile_.with(int64_t{0}, kUnknown).step();
}

void TileWriter::count_event(int64_t start_ns) {
  if (starts_tile(start_ns)) {
    insert_tile_.with(std::ssize(starts_), start_ns).step();
    starts_.push_back(start_ns);
    events_in_last_tile_ = 0;
    write_before(std::ssize(starts_) - kTilesKeptOpen, kLevels);
  }
  ++events_in_last_tile_;
  latest_start_ns_ = std::max(latest_start_ns_, start_ns);
}

void TileWriter::add(const WorkRow& row, bool ran, const Header& header) {
  const Id device = header.track_of(row.lane).device;
  at<WorkTotals>(row.start, {row.config, device}).add(row, Precision::bucketed);
  if (ran && IndirectWorkTotals::counts(row)) at<IndirectWorkTotals>(row.start, {row.captured_path()}).add(row);
  if (!known(row.duration)) return;
  const PathKey key = PathKey::of(row, device);
  at<PathTotals>(row.start, key).add(row);
  if (!header.declared_work.empty()) ++at<ArgumentTotals>(row.start, {key, row.arguments}).calls;
}

void TileWriter::add(const MemoryRow& row, const Header& header) {
  const Id track = header.lanes.at(row.lane).track;
  at<MemoryTotals>(row.start, {track}).add(row, Precision::bucketed);
  const bool is_drivers = known(header.tracks[track].device);
  if (row.is_traced != 0) at<HeldTotals>(row.start, HeldTotals::key_of(row, track, is_drivers)).add(row);
}

void TileWriter::finish(const EventReader& events) {
  share_samples(events, {}, [&](const WorkRow& row, PathKey key, const SampledTotals& share) {
    at<SampledTotals>(row.start, key).merge(share);
  });
  write_before(kForever, levels_for(std::ssize(starts_)));
}

int64_t TileWriter::tile_of(int64_t start_ns) const {
  if (start_ns >= starts_.back()) return std::ssize(starts_) - 1;
  return std::ranges::upper_bound(starts_, start_ns) - starts_.begin() - 1;
}

void TileWriter::write_before(int64_t tile, int levels) {
  const auto write = [&]<class Totals>(Levels<Totals>& open) {
    for (int level = 0; level < levels; ++level) {
      std::erase_if(open[level], [&](const auto& entry) {
        const auto& [node, totals] = entry;
        if (node >= tile / tiles_per_node(level) && totals.size() < most_keys_on<Totals>(level)) return false;
        insert_totals_.with(Totals::kSubject, int64_t{level}, node, Blob{encode(totals)}).step();
        if (level + 1 < levels) {
          TotalsMap<Totals>& parent = open[level + 1][node >> kFanOutBits];
          for (const auto& [key, value] : totals) parent[key].merge(value);
        }
        return true;
      });
    }
  };
  std::apply([&](auto&... each) { (write(each), ...); }, open_);
}

std::vector<TimeRange> read_tiles(const Database& database, int64_t subject, TimeRange range,
                                  const std::function<bool(std::string_view)>& decode) {
  std::vector<int64_t> edges;
  for (Statement select(database, "SELECT start FROM tiles ORDER BY id"); select.step();)
    edges.push_back(select.integer(0));
  const int64_t tiles = std::ssize(edges);
  edges.push_back(kForever);
  const int64_t first = std::ranges::lower_bound(edges, range.from) - edges.begin();
  const int64_t past_last = std::ranges::upper_bound(edges, range.to) - edges.begin() - 1;
  if (first >= past_last) return {range};

  Statement select(database, "SELECT totals FROM tile_totals WHERE subject = ? AND level = ? AND node = ?");
  for (int64_t tile = first; tile < past_last;) {
    int level = levels_for(tiles) - 1;
    while (tile % tiles_per_node(level) != 0 || std::min(tile + tiles_per_node(level), tiles) > past_last) --level;
    for (select.with(subject, int64_t{level}, tile / tiles_per_node(level)); select.step();) {
      if (!decode(select.blob(0))) database.fail_as_damaged("its stored totals do not decode");
    }
    tile += tiles_per_node(level);
  }
  std::vector<TimeRange> rest{{range.from, edges[first]}, {edges[past_last], range.to}};
  std::erase_if(rest, [](const TimeRange& part) { return part.from >= part.to; });
  return rest;
}

}  // namespace ridgeline
