// Writes a trace file: gives things their ids, stores each once, and takes rows.
#pragma once

#include <map>
#include <tuple>
#include <unordered_map>

#include "analyzer/store/block_writer.h"
#include "analyzer/store/event_writer.h"
#include "analyzer/store/header.h"
#include "analyzer/store/interner.h"
#include "analyzer/store/sites.h"
#include "analyzer/store/tiles.h"
#include "analyzer/store/varint.h"

namespace ridgeline {

enum class Durability {
  none,     // the file is thrown away unless it is finished
  commits,  // after a kill, it opens as it was at the last commit
};

class TraceWriter {
 public:
  // `path` is an empty file.
  TraceWriter(const fs::path& path, Durability durability, int64_t events_per_tile = kEventsPerTile);

  Header& header() { return header_; }
  // Until the next row is written.
  const Database& database();

  // Call for each event, roughly in time order, before adding to its totals.
  void count_event(int64_t start_ns);
  TileWriter& tiles() { return tiles_; }

  // kUnknown for the empty text.
  Id text(std::string_view bytes);
  // The same for the JSON of arguments, which may be many and must not crowd names out of memory.
  Id arguments(std::string_view json);
  // One JSON object with the members of two. Either may be unknown.
  Id merged_arguments(Id first, Id second);
  Id label(const Label& label);
  // kUnknown for an empty one, and once there are too many.
  Id site(const Site& site);
  [[nodiscard]] const Site& stored_site(Id id) const { return *sites_.at(id); }
  [[nodiscard]] Id site_of_label(Id label) const {
    return label_sites_.at(label) >= 0 ? label_sites_[label] : kUnknown;
  }
  Id config(const Config& config);
  [[nodiscard]] bool stays_on_device(Id config) const { return stays_on_device_.at(config); }
  // These wait for the rows that are being written, so remember the answer.
  std::string stored_text(Id id);
  Label stored_label(Id id);

  Id operator_level(const OperatorLevel& level) { return intern_row(level, level_ids_, insert_level_); }
  // The same, for one that the sweep will ask for.
  Id captured_level(const OperatorLevel& level);
  [[nodiscard]] const OperatorLevel& captured_level(Id id) const { return captured_levels_.at(id); }

  // Each returns the id of the same thing if it is already there.
  Id source(const Source& source);
  Id process(const Process& process);
  Id device(const Device& device);
  Id track(const Track& track);
  // These add a new one, whose description the caller may complete later.
  Id add_source(const Source& source);
  Id add_process(const Process& process);
  Id add_track(const Track& track);
  Id add_lane(Id track, int64_t depth);

  // Another file may use the same pids for other processes.
  void forget_processes() { process_ids_.clear(); }

  template <class Row>
  void write(const Row& row) {
    events_.add(row);
  }

  // Call for each row that has a place on a timeline, in order within its lane.
  template <class Row>
  void draw(const Row& row) {
    blocks_.add(row, header_);
  }

  // Afterwards the rows so far can be read from the database.
  void flush() { events_.flush(); }
  int64_t size_bytes();
  void commit();
  void finish();

 private:
  struct NewDatabase : Database {
    NewDatabase(const fs::path& path, Durability durability);
  };

  template <class Row>
  Id intern_row(const Row& row, Interner& interner, Statement& insert) {
    row_key_.clear();
    // Turned left, so that the unknown takes one byte too.
    for (const int64_t field : std::bit_cast<Fields<Row>>(row))
      append_varint(row_key_, static_cast<int64_t>(std::rotl(static_cast<uint64_t>(field), 1)));
    return interner.intern(row_key_, [&](Id id) {
      events_.wait();
      insert.with(id, std::bit_cast<Fields<Row>>(row)).step();
    });
  }
  Id intern_text(std::string_view bytes, Interner& interner);
  void write_pending();

  NewDatabase database_;
  Header header_;
  TileWriter tiles_;
  BlockWriter blocks_;
  Statement select_text_;
  Statement select_label_;
  Statement insert_site_;
  Statement insert_text_;
  Statement insert_label_;
  Statement insert_config_;
  Statement insert_level_;
  Id last_text_ = 0;
  Id last_label_ = 0;
  Id last_config_ = 0;
  Id last_level_ = 0;
  // 48 MB hold about 700,000 labels or levels.
  Interner text_ids_{last_text_, 32 << 20};
  Interner argument_ids_{last_text_, 24 << 20};
  Interner label_ids_{last_label_, 48 << 20};
  Interner config_ids_{last_config_, 24 << 20};
  Interner level_ids_{last_level_, 48 << 20};
  std::string row_key_;
  std::unordered_map<Id, OperatorLevel> captured_levels_;
  std::map<Site, Id> site_ids_;
  std::vector<const Site*> sites_;
  size_t site_bytes_ = 0;
  std::vector<int32_t> label_sites_;
  std::vector<bool> stays_on_device_;  // by configuration
  std::map<std::pair<Id, Id>, Id> merged_arguments_;
  std::map<std::tuple<std::string, int64_t>, Id> source_ids_;
  std::map<std::tuple<std::string, int64_t, int64_t>, Id> process_ids_;
  std::map<std::tuple<std::string, std::string, std::string>, Id> device_ids_;
  std::map<std::tuple<TrackKind, Id, Id, int64_t, std::string>, Id> track_ids_;
  // Last, so that its thread ends before anything else touches the database.
  EventWriter<SliceRow, WorkRow, MemoryRow, CounterRow, FlowRow, BackwardLinkRow, AwaitedPassRow, SharedLaunchRow>
      events_;
};

}  // namespace ridgeline
