
#include <fmt/ranges.h>

#include <cmath>

#include "analyzer/base/text.h"
#include "analyzer/sources/common/cuda_events.h"
#include "analyzer/sources/common/event_tables.h"
#include "analyzer/sources/common/kernel_names.h"
#include "analyzer/sources/format.h"
#include "analyzer/sources/nsys/nsys_catalog.h"
#include "analyzer/sources/nsys/nsys_waits.h"
#include "schemas/cupti_codes.h"

// The codes here are those that exports list in their own ENUM_ tables.
namespace ridgeline {
namespace {

constexpr int64_t kDriverCallClass = 1;
// A second copy of a call, which carries its backtrace.
constexpr int64_t kBacktraceClass = 67;

enum NvtxType { kMark = 34, kThreadName = 39, kPushPop = 59, kStartEnd = 60, kDomainCreate = 75 };

// CUPTI's kinds, less its first.
MemoryKind memory_of(int64_t kind) {
  return kind >= 0 && kind < kForever ? memory_of_cupti_kind(kind + 1) : MemoryKind::unknown;
}

class NsysSource {
 public:
  NsysSource(const Database& database, Ingest& ingest, const InputPlace& place, const ImportProgress& progress)
      : database_(database),
        ingest_(ingest),
        writer_(ingest.writer()),
        catalog_(database, ingest, place),
        progress_(progress) {}

  void read() {
    // Read and forgotten, they would leave the GPU looking idle.
    const int64_t graphs = count_rows(database_, "CUPTI_ACTIVITY_KIND_GRAPH_TRACE");
    ingest_.header().count(Anomaly::graphs_without_nodes, graphs);
    has_whole_graphs_ = graphs > 0;
    for (const char* table : {"VULKAN_WORKLOAD", "OPENGL_WORKLOAD", "DX12_WORKLOAD"})
      ingest_.header().count(Anomaly::unknown_device_events, count_rows(database_, table));
    read_nvtx_names();
    const std::vector<EventTable> tables{
        {"CUPTI_ACTIVITY_KIND_KERNEL",
         work_columns({"demangledName", "shortName", "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ",
                       "registersPerThread", "staticSharedMemory", "dynamicSharedMemory",
                       "sharedMemoryRequestedPercentage"}),
         if_owned(&NsysSource::add_kernel)},
        {"CUPTI_ACTIVITY_KIND_MEMCPY", work_columns({"bytes", "copyKind", "srcKind", "dstKind"}),
         if_owned(&NsysSource::add_copy)},
        {"CUPTI_ACTIVITY_KIND_MEMSET", work_columns({"bytes", "memKind"}), if_owned(&NsysSource::add_memset)},
        {"CUPTI_ACTIVITY_KIND_RUNTIME",
         {"start", "end", "globalTid", "nameId", "eventClass", "correlationId", "returnValue"},
         if_owned(&NsysSource::add_call)},
        {"NVTX_EVENTS",
         {"start", "end", "globalTid", "textId", "text", "eventType", "domainId", "category", "uint64Value",
          "int64Value", "uint32Value", "int32Value", "doubleValue", "floatValue"},
         if_owned(&NsysSource::add_nvtx)},
        {"OSRT_API", {"start", "end", "globalTid", "nameId"}, if_owned(&NsysSource::add_system_call)},
        {"CUPTI_ACTIVITY_KIND_OVERHEAD", {"start", "end", "globalTid", "nameId"}, if_owned(&NsysSource::add_overhead)}};
    read_event_tables(database_, tables, ingest_.header(), progress_);
  }

 private:
  // Every event table is read with these first; work continues with the rest.
  enum Column { kStart, kEnd, kOwner, kDevice, kStream, kCorrelation, kGraphNode, kGraph, kOwnColumns };

  std::function<void(const Statement&)> if_owned(void (NsysSource::*add)(const Statement&)) {
    return [this, add](const Statement& row) {
      if (!known(row.integer(kOwner))) return ingest_.header().count(Anomaly::damaged_events);
      (this->*add)(row);
    };
  }

  static std::vector<std::string> work_columns(const std::vector<std::string>& own) {
    std::vector<std::string> columns{"start",    "end",           "globalPid",   "deviceId",
                                     "streamId", "correlationId", "graphNodeId", "graphId"};
    columns.insert(columns.end(), own.begin(), own.end());
    return columns;
  }

  // Unknown if the row has none, or one before its start.
  [[nodiscard]] int64_t end_of(const Statement& row) const {
    return row.integer(kEnd) >= row.integer(kStart) ? row.integer(kEnd) + catalog_.offset_ns() : kUnknown;
  }

  [[nodiscard]] Event slice_of(const Statement& row, int64_t correlation = kUnknown) const {
    return {.start = row.integer(kStart) + catalog_.offset_ns(), .payload = SliceEvent{end_of(row), correlation}};
  }

  void add_work(const Statement& row, const Config& config, int64_t bytes) {
    const auto if_set = [&](Column column) { return row.integer(column) > 0 ? row.integer(column) : kUnknown; };
    const bool has_times = row.integer(kStart) != 0 || row.integer(kEnd) != 0;
    ingest_.add(
        {.start = row.integer(kStart) + catalog_.offset_ns(),
         .track = catalog_.stream_track(global_pid_of(row.integer(kOwner)), row.integer(kDevice), row.integer(kStream)),
         .payload = WorkEvent{.end = has_times ? end_of(row) : kUnknown,
                              .correlation = row.integer(kCorrelation),
                              .bytes = size_or_unknown(bytes),
                              .graph_node = if_set(kGraphNode),
                              .graph = if_set(kGraph),
                              .config = writer_.config(config),
                              .kind = config.kind}});
  }

  // Local memory stays unknown: the export has CUPTI's figure, which is 0 whatever the kernel uses.
  void add_kernel(const Statement& row) {
    const auto own = [&](int column) { return size_or_unknown(row.integer(kOwnColumns + column)); };
    const LaunchShape shape{.grid = {own(2), own(3), own(4)},
                            .block = {own(5), own(6), own(7)},
                            .registers = own(8),
                            .shared_bytes = plus(own(9), own(10)),
                            .shared_carveout_percent = own(11)};
    add_work(row, {.name = kernel_names_.id_of(catalog_.text(value_or(own(0), own(1)))), .shape = shape}, kUnknown);
  }

  void add_transfer(const Statement& row, WorkKind kind, Direction direction, MemoryKind memory) {
    add_work(row, transfer_config(writer_, kind, direction, memory), row.integer(kOwnColumns));
  }

  void add_copy(const Statement& row) {
    const MemoryKind memory =
        memory_of_copy(memory_of(row.integer(kOwnColumns + 2)), memory_of(row.integer(kOwnColumns + 3)));
    add_transfer(row, WorkKind::memcpy, direction_of_cupti_copy(row.integer(kOwnColumns + 1)), memory);
  }

  void add_memset(const Statement& row) {
    add_transfer(row, WorkKind::memset, Direction::unknown, memory_of(row.integer(kOwnColumns + 1)));
  }

  void add_slice(const Statement& row, Event event, TrackKind track, const Label& label) {
    SliceEvent& slice = *event.as<SliceEvent>();
    if (label.kind == SliceKind::mark) slice.end = event.start;
    slice.set_label(writer_.label(label), label);
    event.track = catalog_.host_track(track, row.integer(kOwner));
    if (label.kind == SliceKind::call) flag_cuda_call(ingest_, event, catalog_.text(row.integer(3)));
    // Those are counted already.
    if (has_whole_graphs_ && label.role == CallRole::graph_launch) slice.flags &= ~kMustStartWork;
    ingest_.add(event);
  }

  void add_call(const Statement& row) {
    const int64_t event_class = row.integer(4);
    if (event_class == kBacktraceClass) return;
    Event event = slice_of(row, row.integer(5));
    const char* category = event_class == kDriverCallClass ? "cuda_driver" : "cuda_runtime";
    const Label label =
        describe_cuda_call(writer_, event, catalog_.text(row.integer(3)), category, value_or(row.integer(6), 0));
    if (const std::optional<AwaitedStream> awaited = waits_.of_call(global_pid_of(row.integer(kOwner)), row.integer(5));
        awaited && holds(catalog_.text(row.integer(3)), "StreamWaitEvent"))
      describe_stream_wait(writer_, event, *awaited);
    add_slice(row, event, TrackKind::thread, label);
  }

  void add_named(const Statement& row, TrackKind track, SliceKind kind, const char* category) {
    add_slice(row, slice_of(row), track,
              {.kind = kind, .name = writer_.text(catalog_.text(row.integer(3))), .category = writer_.text(category)});
  }
  void add_system_call(const Statement& row) { add_named(row, TrackKind::thread, SliceKind::generic, "os_runtime"); }
  void add_overhead(const Statement& row) { add_named(row, TrackKind::overhead, SliceKind::overhead, "overhead"); }

  // Both NVTX readers have the text's id, then the text, in these columns.
  std::string nvtx_text(const Statement& row) {
    return known(row.integer(3)) ? catalog_.text(row.integer(3)) : std::string(row.text(4));
  }

  void read_nvtx_names() {
    for_each_row(database_, "NVTX_EVENTS", {"eventType", "domainId", "globalTid", "textId", "text"},
                 [&](const Statement& row) {
                   const int64_t thread = value_or(row.integer(2), 0);
                   if (row.integer(0) == kThreadName) catalog_.name_thread(thread, nvtx_text(row));
                   if (row.integer(0) == kDomainCreate)
                     domains_[{global_pid_of(thread), row.integer(1)}] = writer_.text(nvtx_text(row));
                 });
  }

  Id nvtx_arguments(const Statement& row) {
    std::vector<std::string> members;
    if (row.integer(7) > 0) members.push_back(fmt::format(R"("category":"{}")", row.integer(7)));
    for (int column = 8; column < 14; ++column) {
      if (!known(row.integer(column))) continue;
      const double real = row.real(column);
      const std::string payload = column == 8           ? std::to_string(static_cast<uint64_t>(row.integer(column)))
                                  : column < 12         ? std::to_string(row.integer(column))
                                  : std::isfinite(real) ? fmt::to_string(real)
                                                        : "null";
      members.push_back("\"payload\":" + payload);
      break;
    }
    return members.empty() ? kUnknown : writer_.arguments(fmt::format("{{{}}}", fmt::join(members, ",")));
  }

  void add_nvtx(const Statement& row) {
    const int64_t type = row.integer(5);
    if (type != kMark && type != kPushPop && type != kStartEnd) return;
    Event event = slice_of(row);
    event.arguments = nvtx_arguments(row);
    Label label = describe_nvtx(writer_, event, type == kMark ? SliceKind::mark : SliceKind::range, nvtx_text(row));
    const auto domain = domains_.find({global_pid_of(row.integer(kOwner)), row.integer(6)});
    if (domain != domains_.end()) label.domain = domain->second;
    add_slice(row, event, type == kStartEnd ? TrackKind::async : TrackKind::thread, label);
  }

  const Database& database_;
  Ingest& ingest_;
  TraceWriter& writer_;
  NsysCatalog catalog_;
  KernelNameStore kernel_names_{writer_};
  NsysWaits waits_{database_};
  bool has_whole_graphs_ = false;
  const ImportProgress& progress_;
  std::map<std::pair<int64_t, int64_t>, Id> domains_;  // by process and the export's id
};

}  // namespace

SourceFormat nsys_format() {
  return {"Nsight Systems' SQLite exports",
          [](const SourceFile& file) { return file.database != nullptr && has_table(*file.database, "StringIds"); },
          [](const SourceFile& file, Ingest& ingest, const InputPlace& place, const ImportProgress& progress) {
            NsysSource(*file.database, ingest, place, progress).read();
          }};
}

}  // namespace ridgeline
