// The way from decoders to a trace file: sort, sweep, write.
#pragma once

#include <algorithm>

#include "analyzer/ingest/disk_budget.h"
#include "analyzer/ingest/graph_captures.h"
#include "analyzer/ingest/sorter.h"
#include "analyzer/ingest/sweep.h"

namespace ridgeline {

struct IngestOptions {
  fs::path scratch_folder = default_scratch_folder();
  Durability durability = Durability::none;
  int64_t size_limit_bytes = kForever;  // with Durability::commits, which also stops short of a full disk
  size_t events_in_memory = kSortedEventsInMemory;
  int64_t events_per_tile = kEventsPerTile;
  size_t events_per_window = kEventsPerWindow;  // in which steps are found
};

// An input's place among the files of one import.
struct InputPlace {
  int64_t position = 0;
  int64_t rank = kUnknown;  // stands in until all files are read, if this one states none
};

class Ingest {
 public:
  // `path` is an empty file.
  Ingest(const fs::path& path, const IngestOptions& options);

  // Decoders name things through the writer, and add events in any order.
  TraceWriter& writer() { return writer_; }
  Header& header() { return writer_.header(); }
  GraphCaptures& captures() { return captures_; }
  BorrowedGraphs& borrowed_graphs() { return sweep_.borrowed_graphs(); }
  void add(const Event& event) {
    extent_ = {std::min(extent_.first_ns, event.start), std::max(extent_.last_ns, event.start)};
    sorter_.add(event);
  }

  struct Extent {
    int64_t first_ns = kForever;
    int64_t last_ns = kUnknown;
  };
  // Of the starts of the events added since the last call.
  Extent take_extent() { return std::exchange(extent_, {}); }

  // Announces a file of this format whose time 0 is `origin_unix_ns`. Returns what to add to its times.
  int64_t add_input(const std::string& format, int64_t origin_unix_ns);
  // Its three parts, for a file whose times count from long before its first event.
  void add_format(const std::string& format);
  int64_t offset_of(int64_t origin_unix_ns);
  void reach_back_to(int64_t time_ns) { earliest_offset_ns_ = std::min(earliest_offset_ns_, time_ns); }
  // Call once every input is in, and before sweeping. `tracks` gives the id that each of the events' tracks has now.
  void settle_inputs(std::vector<Id> tracks);

  // The earliest sweep time not yet written; kForever if there is none.
  int64_t earliest() { return sorter_.earliest(); }
  [[nodiscard]] int64_t backlog() const { return sorter_.size(); }
  // Call once no more events before this time are expected.
  // `on_progress` is now and then told how many have been swept.
  void sweep_before(int64_t time_ns, const std::function<void(int64_t)>& on_progress = {});
  // Afterwards the file holds every event swept so far.
  void commit();
  void finish();

  // Decoding stores names, so a recording asks before each record. One that is refused is counted.
  bool refuses_record();
  // Why new events are being dropped, if they are.
  [[nodiscard]] std::optional<Anomaly> shortage() const { return budget_ ? budget_->shortage() : std::nullopt; }
  [[nodiscard]] bool needs_rebuild() const { return sweep_.out_of_order(); }

 private:
  bool has_room_for(const Event& event);
  void settle(Event& event);

  std::optional<DiskBudget> budget_;  // first, so that it trims the files only once they are closed
  TraceWriter writer_;
  Sorter sorter_;
  Sweep sweep_;
  GraphCaptures captures_;
  std::vector<Id> tracks_;  // empty for a recording
  Extent extent_;
  int64_t earliest_offset_ns_ = kForever;
  int64_t shift_ns_ = 0;
  int64_t swept_ = 0;
};

}  // namespace ridgeline
