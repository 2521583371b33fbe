// The rocpd database of rocprofv3. Each process has a set of tables, whose names end in its uuid.
//
// In version 3 of the schema an event's row has its times and its place. From version 4 it refers to rocpd_track for
// its place, and in 4.0 to rocpd_timestamp for its times.

#include <fmt/format.h>

#include "analyzer/sources/common/foreign_table.h"
#include "analyzer/sources/format.h"
#include "analyzer/sources/rocm/rocm_events.h"

namespace ridgeline {
namespace {

constexpr std::string_view kDispatches = "rocpd_kernel_dispatch";

// Endings go into statements, so only those of letters, digits and underscores count.
std::vector<std::string> table_endings(const Database& database) {
  Statement tables(database,
                   "SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB 'rocpd_kernel_dispatch*'"
                   " AND name NOT GLOB '*[^0-9A-Za-z_]*' ORDER BY name");
  std::vector<std::string> endings;
  while (tables.step()) endings.emplace_back(tables.text(0).substr(kDispatches.size()));
  return endings;
}

class RocpdProcess {
 public:
  RocpdProcess(const Database& database, ForeignTrace& trace, std::string ending, std::function<void()> on_row)
      : database_(database), trace_(trace), ending_(std::move(ending)), on_row_(std::move(on_row)) {}

  void read() {
    read_names();
    read_kernels();
    read_copies();
    read_regions();
    trace_.count(Anomaly::events_not_imported, count_rows(database_, table("memory_allocate")));
  }

 private:
  // Every event is read with these first.
  enum Column { kStart, kEnd, kCorrelation, kThread, kStream, kOwn };

  [[nodiscard]] std::string table(std::string_view name) const { return fmt::format("rocpd_{}{}", name, ending_); }

  [[nodiscard]] bool has_column(std::string_view name, std::string_view column) const {
    return Statement(database_, "SELECT 1 FROM pragma_table_info(?) WHERE name = ?").with(table(name), column).step();
  }

  // A lookup by rowid, which is the id, takes the same time whatever indexes the file has.
  [[nodiscard]] std::string looked_up(std::string_view name, std::string_view column, std::string_view id) const {
    if (!has_table(database_, table(name))) return "NULL";
    return fmt::format("(SELECT \"{}\" FROM {} WHERE rowid = {})", column, table(name), id);
  }

  [[nodiscard]] std::string place_of(std::string_view name, std::string_view column) const {
    if (has_column(name, column)) return fmt::format("own.{}", column);
    return has_column("track", column) ? looked_up("track", column, "own.track_id") : "NULL";
  }

  [[nodiscard]] std::string time_of(std::string_view name, std::string_view column) const {
    return has_column(name, column) ? fmt::format("own.\"{}\"", column)
                                    : looked_up("timestamp", "value", fmt::format("own.{}_id", column));
  }

  template <class Add>
  void for_each_event(std::string_view name, const std::string& columns, const Add& add) {
    if (!has_table(database_, table(name))) return;
    const bool is_instant = name == "sample";
    Statement row(
        database_,
        fmt::format("SELECT {}, {}, {}, {}, {}, {} FROM {} AS own", time_of(name, is_instant ? "timestamp" : "start"),
                    time_of(name, is_instant ? "timestamp" : "end"), looked_up("event", "stack_id", "own.event_id"),
                    place_of(name, "tid"), place_of(name, "stream_id"), columns, table(name)));
    while (row.step()) {
      on_row_();
      add(row, RocmWork{{row.integer(kStart), row.integer(kEnd)},
                        kUnknown,
                        value_or(row.integer(kStream), 0),
                        row.integer(kCorrelation)});
    }
  }

  void read_names() {
    std::string host;
    for_each_row(database_, table("info_node"), {"hostname"}, [&](const Statement& row) { host = row.text(0); });
    trace_.name_host(host);
    for_each_row(database_, table("info_process"), {"pid", "command"}, [&](const Statement& row) {
      trace_.enter_process(row.integer(0), fs::path(row.text(1).substr(0, row.text(1).find(' '))).filename());
    });
    for_each_row(database_, table("info_thread"), {"id", "tid"},
                 [&](const Statement& row) { tids_[row.integer(0)] = row.integer(1); });
    for_each_row(database_, table("info_agent"), {"id", "type", "type_index", "product_name", "extdata"},
                 [&](const Statement& row) {
                   if (row.text(1) != "GPU") return;
                   Device device = device_of_agent(parsed_json(row.text(4)), host);
                   if (!row.text(3).empty()) device.name = row.text(3);
                   trace_.describe_device(gpus_[row.integer(0)] = value_or(row.integer(2), row.integer(0)), device);
                 });
    for_each_row(
        database_, table("info_kernel_symbol"), {"id", "kernel_name", "arch_vgpr_count", "accum_vgpr_count"},
        [&](const Statement& row) { kernels_[row.integer(0)] = {row.text(1), row.integer(2), row.integer(3)}; });
  }

  [[nodiscard]] int64_t gpu_of(int64_t agent) const {
    const auto found = gpus_.find(agent);
    return found != gpus_.end() ? found->second : kUnknown;
  }

  void read_kernels() {
    const std::string columns =
        place_of("kernel_dispatch", "agent_id") +
        ", kernel_id, grid_size_x, grid_size_y, grid_size_z, workgroup_size_x, workgroup_size_y,"
        " workgroup_size_z, group_segment_size, private_segment_size";
    for_each_event("kernel_dispatch", columns, [&](const Statement& row, RocmWork work) {
      const auto own = [&](int column) { return row.integer(kOwn + column); };
      const auto kernel = kernels_.find(own(1));
      work.device = gpu_of(own(0));
      if (kernel == kernels_.end() || !known(work.device)) return trace_.count(Anomaly::damaged_events);
      add_rocm_kernel(trace_, work, kernel->second,
                      {.grid = {own(2), own(3), own(4)},
                       .block = {own(5), own(6), own(7)},
                       .shared_bytes = own(8),
                       .local_bytes = own(9)});
    });
  }

  void read_copies() {
    for_each_event("memory_copy", looked_up("string", "string", "own.name_id") + ", size, src_agent_id, dst_agent_id",
                   [&](const Statement& row, const RocmWork& work) {
                     add_rocm_copy(trace_, work,
                                   {row.text(kOwn), row.integer(kOwn + 1), gpu_of(row.integer(kOwn + 2)),
                                    gpu_of(row.integer(kOwn + 3))});
                   });
  }

  void read_regions() {
    const std::string id = looked_up("event", "category_id", "own.event_id");
    const std::string category = has_table(database_, table("info_category")) ? looked_up("info_category", "name", id)
                                                                              : looked_up("string", "string", id);
    for (const std::string_view name : {"region", "sample"}) {
      const std::string columns =
          fmt::format("{}, {}, {}", category, looked_up("string", "string", place_of(name, "name_id")),
                      looked_up("event", "extdata", "own.event_id"));
      for_each_event(name, columns, [&](const Statement& row, const RocmWork& work) {
        const bool is_marker = row.text(kOwn).starts_with("MARKER_CORE");
        // The other samples are of counters.
        if (name == "sample" && !is_marker) return trace_.count(Anomaly::events_not_imported);
        const auto tid = tids_.find(row.integer(kThread));
        const std::string message = is_marker ? text_of(member(parsed_json(row.text(kOwn + 2)), "message")) : "";
        add_rocm_call(trace_, {work.times, tid != tids_.end() ? tid->second : row.integer(kThread), row.text(kOwn),
                               row.text(kOwn + 1), message, work.correlation});
      });
    }
  }

  const Database& database_;
  ForeignTrace& trace_;
  std::string ending_;
  std::function<void()> on_row_;
  std::map<int64_t, int64_t> tids_;  // by id
  std::map<int64_t, int64_t> gpus_;  // their numbers, by id
  std::unordered_map<int64_t, RocmKernel> kernels_;
};

void read_rocpd(const SourceFile& file, Ingest& ingest, const InputPlace& place, const ImportProgress& progress) {
  const std::vector<std::string> endings = table_endings(*file.database);
  double all_rows = 0;
  for (const std::string& ending : endings) {
    for (const std::string name : {"rocpd_kernel_dispatch", "rocpd_memory_copy", "rocpd_region", "rocpd_sample"})
      all_rows += static_cast<double>(count_rows(*file.database, name + ending));
  }
  ForeignTrace trace(file.path, ingest, place, "rocpd");
  int64_t rows = 0;
  for (const std::string& ending : endings) {
    RocpdProcess(*file.database, trace, ending, [&] {
      if (rows++ % kEventsBetweenReports == 0) progress("reading", static_cast<double>(rows) / all_rows);
    }).read();
  }
}

}  // namespace

SourceFormat rocpd_format() {
  return {"rocpd databases",
          [](const SourceFile& file) { return file.database != nullptr && !table_endings(*file.database).empty(); },
          read_rocpd};
}

}  // namespace ridgeline
