#include "analyzer/sources/stored/stored_source.h"

#include <algorithm>

#include "analyzer/base/warnings.h"
#include "analyzer/sources/common/cuda_events.h"
#include "analyzer/sources/common/kernel_names.h"
#include "analyzer/sources/format.h"

namespace ridgeline {
namespace {

bool is_counted_by_sweep(const Warning& warning) {
  const AnomalyInfo* about = info_of_code(warning.code);
  return about != nullptr && about->origin == Origin::sweep;
}

class StoredSource {
 public:
  StoredSource(const Trace& trace, Ingest& ingest, const InputPlace& place, const ImportProgress& progress)
      : trace_(trace), ingest_(ingest), writer_(ingest.writer()), place_(place), progress_(progress) {}

  void read() {
    copy_header();
    read_tables<SliceRow, WorkRow, MemoryRow, CounterRow, FlowRow>();
  }

 private:
  template <class... Rows>
  void read_tables() {
    if (progress_)
      all_events_ = (trace_.database().integer(fmt::format("SELECT count(*) FROM {}", Rows::kTable)) + ...);
    (trace_.scan<Rows>(trace_.lanes_of<Rows>(), {}, [&](const Rows& row) { add(row); }), ...);
  }

  void copy_header() {
    const Header& from = trace_.header();
    Header& to = ingest_.header();
    offset_ns_ = ingest_.add_input(from.source, from.origin_unix_ns);
    for (const int64_t time : {from.start_ns, from.end_ns}) {
      if (known(time)) to.cover(time + offset_ns_);
    }
    // A job has a command or a status only if all its parts agree.
    const bool is_first = place_.position == 0;
    to.command = is_first || to.command == from.command ? from.command : "";
    to.exit_status = is_first || to.exit_status == from.exit_status ? from.exit_status : kUnknown;
    to.starts_late = value_or(to.starts_late, from.starts_late);
    to.ends_early = value_or(to.ends_early, from.ends_early);
    if (to.declared_work.empty()) to.declared_work = from.declared_work;
    if (is_first) std::tie(to.step_range, to.timed_steps) = std::tie(from.step_range, from.timed_steps);
    for (Warning warning : from.warnings) {
      // These files together may have the ranks that this one lacks.
      if (warning.code == info(Anomaly::ranks_missing).code) continue;
      if (is_counted_by_sweep(warning)) warning.count = 0;
      to.add(warning);
    }
    std::vector<Id> sources;
    std::vector<Id> processes;
    std::vector<Id> devices;
    const bool states_rank = std::ranges::any_of(from.sources, [](const Source& source) { return known(source.rank); });
    for (Source source : from.sources) {
      if (!states_rank) source.rank = place_.rank;
      source.clock_offset_ns += offset_ns_;
      sources.push_back(writer_.source(source));
    }
    for (Process process : from.processes) {
      process.source = sources[process.source];
      processes.push_back(writer_.add_process(process));
    }
    for (Device device : from.devices) {
      device.source = sources[device.source];
      if (device.identity.starts_with(kIdentityWithinFile)) device.identity += "/" + std::to_string(place_.position);
      devices.push_back(writer_.device(device));
    }
    for (Track track : from.tracks) {
      track.process = processes[track.process];
      if (known(track.device)) track.device = devices[track.device];
      // Imported threads may have no number, and names that are alike.
      const bool is_numberless = track.kind == TrackKind::thread && !known(track.number);
      tracks_.push_back(is_numberless ? writer_.add_track(track) : writer_.track(track));
    }
  }

  Id copy_text(Id id) { return known(id) ? writer_.text(trace_.text(id)) : kUnknown; }

  Id copy_arguments(Id id) { return writer_.arguments(trace_.text(id)); }

  Id copy_site(Id id) {
    const auto [copy, is_new] = sites_.try_emplace(id);
    if (is_new) copy->second = writer_.site(trace_.site(id));
    return copy->second;
  }

  template <class Row>
  Event event_at(const Row& row, int64_t duration = 0) {
    if (row.start < -kLargestTimeNs || row.start > kLargestTimeNs || duration < 0 || duration > kLargestTimeNs) {
      trace_.database().fail_as_damaged("an event has an impossible time");
    }
    if (progress_ && events_++ % kEventsBetweenReports == 0)
      progress_("reading", static_cast<double>(events_) / static_cast<double>(all_events_));
    return {row.start + offset_ns_, tracks_[trace_.header().lanes.at(row.lane).track]};
  }

  Label copy_of_label(Id id) {
    Label label = trace_.label(id);
    for (Id* text : {&label.name, &label.category, &label.domain}) *text = copy_text(*text);
    label.tensors = copy_arguments(label.tensors);
    label.site = copy_site(label.site);
    return label;
  }

  Id copy_captured(Id innermost) {
    const auto [copy, is_new] = captured_.try_emplace(innermost, kUnknown);
    if (!is_new) return copy->second;
    std::vector<OperatorLevel> levels = trace_.operator_path(innermost);
    std::ranges::reverse(levels);
    for (OperatorLevel& level : levels) {
      level.caller = copy->second;
      level.arguments = copy_arguments(level.arguments);
      for (Id* label : {&level.label, &level.operator_label}) {
        if (known(*label)) *label = writer_.label(copy_of_label(*label));
      }
      copy->second = writer_.captured_level(level);
    }
    return copy->second;
  }

  void add(const SliceRow& row) {
    Event event = event_at(row, value_or(row.duration, 0));
    const Label label = copy_of_label(row.label);
    SliceEvent slice{.end = plus(event.start, row.duration),
                     .correlation = row.correlation,
                     .numbers = row.numbers,
                     .flags = static_cast<uint8_t>(row.flags)};
    slice.set_label(writer_.label(label), label);
    event.payload = slice;
    // Format 1 expected no work of an imported launch, and passed over the calls that it did not know.
    if (is_older_import_ && label.kind == SliceKind::call)
      flag_cuda_call(ingest_, event, trace_.text(trace_.label(row.label).name));
    event.arguments = copy_arguments(row.arguments);
    ingest_.add(event);
  }

  void add(const WorkRow& row) {
    Event event = event_at(row, value_or(row.duration, 0));
    Config config = trace_.config(row.config);
    config.name = kernel_names_.id_of(trace_.text(config.name));
    for (Id* text : {&config.program, &config.build_options, &config.buffer_sizes}) {
      *text = copy_text(*text);
    }
    event.payload = WorkEvent{.end = plus(event.start, row.duration),
                              .correlation = row.correlation,
                              .external_id = row.external_id,
                              .bytes = row.bytes,
                              .queued = minus(event.start, row.queued_lead),
                              .submitted = minus(event.start, row.submitted_lead),
                              .graph_node = row.graph_node,
                              .graph = row.graph,
                              .captured_path = copy_captured(row.captured_path()),
                              .config = writer_.config(config),
                              .kind = config.kind};
    event.arguments = copy_arguments(row.arguments);
    ingest_.add(event);
  }

  void add(const MemoryRow& row) {
    if (row.bytes < -kLargestTimeNs || row.bytes > kLargestTimeNs || row.in_use < -kLargestTimeNs ||
        row.in_use > kLargestTimeNs)
      trace_.database().fail_as_damaged("an allocation has an impossible size");
    Event event = event_at(row);
    event.payload = MemoryEvent{.bytes = row.bytes,
                                .address = row.address,
                                .context = row.context,
                                .in_use = row.in_use,
                                .refused_bytes = row.refused_bytes,
                                .label = known(row.label) ? writer_.label(copy_of_label(row.label)) : kUnknown};
    ingest_.add(event);
  }

  void add(const CounterRow& row) {
    Event event = event_at(row);
    event.payload = CounterEvent{row.value};
    ingest_.add(event);
  }

  void add(const FlowRow& row) {
    Event event = event_at(row);
    event.payload = FlowEvent{row.key ^ (place_.position << 40), writer_.label(copy_of_label(row.label)), row.step};
    event.arguments = copy_arguments(row.arguments);
    ingest_.add(event);
  }

  const Trace& trace_;
  Ingest& ingest_;
  TraceWriter& writer_;
  KernelNameStore kernel_names_{writer_};
  InputPlace place_;
  const ImportProgress& progress_;
  bool is_older_import_ = trace_.database().integer("PRAGMA user_version") == 1 &&
                          trace_.header().source != "recording" && trace_.header().source != "mixed";
  int64_t offset_ns_ = 0;
  int64_t events_ = 0;
  int64_t all_events_ = 0;
  std::vector<Id> tracks_;
  std::unordered_map<Id, Id> captured_;
  std::unordered_map<Id, Id> sites_;
};

}  // namespace

void read_stored(const Trace& trace, Ingest& ingest, const InputPlace& place, const ImportProgress& progress) {
  StoredSource(trace, ingest, place, progress).read();
}

SourceFormat stored_format() {
  return {.description = "its own traces",
          .recognises =
              [](const SourceFile& file) {
                return file.database != nullptr && file.database->integer("PRAGMA application_id") == kApplicationId;
              },
          .read = [](const SourceFile& file, Ingest& ingest, const InputPlace& place,
                     const ImportProgress& progress) { read_stored(Trace(file.path), ingest, place, progress); },
          .stated_rank =
              [](const SourceFile& file) {
                const Trace trace(file.path);
                int64_t rank = kUnknown;
                for (const Source& source : trace.header().sources) rank = std::max(rank, source.rank);
                return rank;
              }};
}

void rebuild(const fs::path& path, const fs::path& scratch_folder) {
  const StagedFile staged(path);
  {
    Ingest ingest(staged.path(), {.scratch_folder = scratch_folder});
    read_stored(Trace(path), ingest);
    ingest.finish();
  }
  staged.publish();
}

}  // namespace ridgeline
