// Tiles divide time so that each holds about the same number of events. Their totals merge upward, sixteen at a time,
// so any run of tiles is a few dozen rows.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "analyzer/store/event_reader.h"
#include "analyzer/store/keys.h"
#include "analyzer/store/sqlite.h"
#include "analyzer/store/totals.h"

namespace ridgeline {

inline constexpr int64_t kEventsPerTile = 64'000;

class TileWriter {
 public:
  TileWriter(const Database& database, int64_t events_per_tile);

  // Call for each event, roughly in time order, before adding to its totals.
  void count_event(int64_t start_ns);
  // Whether counting it would write to the file.
  [[nodiscard]] bool starts_tile(int64_t start_ns) const {
    return events_in_last_tile_ >= events_per_tile_ && start_ns > latest_start_ns_;
  }

  // Each adds a row to all of its totals. `ran` is false for a command that failed.
  void add(const SliceRow& row) { at<SliceTotals>(row.start, {row.label}).add(row, Precision::bucketed); }
  void add(const WorkRow& row, bool ran, const Header& header);
  void add(const MemoryRow& row, const Header& header);
  // Call once it is known how many pieces of work share the launch.
  void add_launch_share(int64_t work_start_ns, ConfigKey key, int64_t share_ns) {
    at<WorkTotals>(work_start_ns, key).launch.add(share_ns, Precision::bucketed);
  }
  // Call once every row is in the database.
  void finish(const EventReader& events);

  static constexpr int kLevels = 4;

 private:
  template <class Totals>
  using Levels = std::array<std::map<int64_t, TotalsMap<Totals>>, kLevels>;

  // The totals of the tile that holds this time. A tile that was already written gets a further row.
  template <class Totals>
  // NOLINTNEXTLINE(readability-redundant-typename): Clang 15 and older need it
  Totals& at(int64_t start_ns, typename Totals::Key key) {
    return std::get<Levels<Totals>>(open_)[0][tile_of(start_ns)][key];
  }
  [[nodiscard]] int64_t tile_of(int64_t start_ns) const;
  void write_before(int64_t tile, int levels);

  int64_t events_per_tile_;
  Statement insert_tile_;
  Statement insert_totals_;
  std::vector<int64_t> starts_{kUnknown};
  int64_t events_in_last_tile_ = 0;
  int64_t latest_start_ns_ = kUnknown;
  std::tuple<Levels<WorkTotals>, Levels<SliceTotals>, Levels<MemoryTotals>, Levels<IndirectWorkTotals>,
             Levels<PathTotals>, Levels<HeldTotals>, Levels<SampledTotals>, Levels<ArgumentTotals>>
      open_;
};

// Visits the encoded totals of the tiles that lie wholly in `range`. Returns the parts that they leave to be scanned.
// `decode` returns false for damaged bytes.
std::vector<TimeRange> read_tiles(const Database& database, int64_t subject, TimeRange range,
                                  const std::function<bool(std::string_view)>& decode);

template <class Totals>
std::vector<TimeRange> merge_tiles(const Database& database, TimeRange range, TotalsMap<Totals>& into) {
  return read_tiles(database, Totals::kSubject, range,
                    [&](std::string_view bytes) { return merge_encoded(bytes, into); });
}

}  // namespace ridgeline
