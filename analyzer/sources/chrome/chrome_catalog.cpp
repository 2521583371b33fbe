#include "analyzer/sources/chrome/chrome_catalog.h"

#include <algorithm>
#include <charconv>

#include "analyzer/base/pattern.h"
#include "analyzer/base/text.h"
#include "analyzer/sources/common/foreign_trace.h"
#include "schemas/inspected.h"

namespace ridgeline {
namespace {

int64_t number_in(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? value : kUnknown;
}

}  // namespace

void ChromeCatalog::Correlations::add(int64_t correlation) {
  if (!known(correlation)) return;
  least = std::min(least, correlation);
  most = std::max(most, correlation);
}

ChromeCatalog::ChromeCatalog(const fs::path& path, TraceWriter& writer, const InputPlace& place)
    : path_(path), writer_(writer), place_(place), source_(writer.add_source({.rank = place.rank})) {}

Id ChromeCatalog::process(const std::string& pid) {
  const auto [entry, is_new] = processes_.try_emplace(pid);
  if (is_new) {
    const int64_t number = number_in(pid);
    entry->second = writer_.add_process({source_, number, 0, known(number) ? "" : pid});
  }
  return entry->second;
}

Id ChromeCatalog::add_track(const Track& track) {
  require_room_for_track(path_, host_tracks_.size() + streams_.size());
  return writer_.add_track(track);
}

Id ChromeCatalog::host_track(TrackKind kind, std::string_view pid, std::string_view key) {
  const auto found = host_tracks_.find(std::tuple(kind, pid, key));
  if (found != host_tracks_.end()) return found->second;
  const int64_t number = kind == TrackKind::thread ? number_in(key) : kUnknown;
  const Id id = add_track({.kind = kind,
                           .process = process(std::string(pid)),
                           .number = number,
                           .name = std::string(known(number) ? "" : key)});
  return host_tracks_[{kind, std::string(pid), std::string(key)}] = id;
}

Id ChromeCatalog::stream_track(const ChromeEvent& work) {
  const int64_t ordinal = value_or(work.device, number_in(work.pid));
  const int64_t number = value_or(work.stream, number_in(work.tid.substr(work.tid.rfind(' ') + 1)));  // or "stream 7"
  const auto [entry, is_new] = streams_.try_emplace({ordinal, number, work.launcher});
  if (is_new) {
    const Id device =
        writer_.device({source_, ordinal, fmt::format("{}{}/{}", kIdentityWithinFile, place_.position, ordinal)});
    entry->second.track = add_track({TrackKind::stream, kUnknown, device, ordinal, number});
  }
  entry->second.correlations.add(work.correlation);
  return entry->second.track;
}

Id ChromeCatalog::overhead_track(std::string_view name) {
  const auto [entry, is_new] = overhead_tracks_.try_emplace(std::string(name == inspected::kSliceName ? name : ""));
  if (is_new) entry->second = add_track({.kind = TrackKind::overhead, .name = entry->first});
  return entry->second;
}

void ChromeCatalog::note_launch(Id track, int64_t correlation) {
  launching_tracks_.insert(track);
  launches_by_process_[writer_.header().tracks[track].process].add(correlation);
}

void ChromeCatalog::add_metadata(const ChromeEvent& event) {
  const bool is_thread = event.name.starts_with("thread_");
  if (!is_thread && !event.name.starts_with("process_")) return;
  if (described_threads_.size() + described_processes_.size() > 2 * kMostImportedTracks) return;
  Description& about = is_thread ? described_threads_[{std::string(event.pid), std::string(event.tid)}]
                                 : described_processes_[std::string(event.pid)];
  for (const auto& [key, text] : event.values) {
    if (!event.name.ends_with(key)) continue;
    if (key == "name") about.name = text;
    if (key == "labels") about.labels = text;
    if (key == "sort_index") about.sort_index = number_in(text);
  }
}

// PyTorch's GPU work names no process, and correlation ids repeat between processes. Where a merged file leaves a
// doubt, the work joins no launch rather than a wrong one.
Id ChromeCatalog::launcher_of(const Correlations& work) {
  if (launches_by_process_.size() == 1) return launches_by_process_.begin()->first;
  Id launcher = kUnknown;
  for (const auto& [id, launches] : launches_by_process_) {
    if (launches.least > work.most || launches.most < work.least) continue;
    if (!known(std::exchange(launcher, id))) continue;
    has_unowned_work_ = true;
    return process("");
  }
  return known(launcher) ? launcher : process("");
}

Id ChromeCatalog::source_of_pid(const ChromePreamble& preamble, int64_t pid) {
  const auto rank = preamble.ranks_by_pid.find(pid);
  if (rank == preamble.ranks_by_pid.end()) return source_;
  Source source = writer_.header().sources[source_];
  source.rank = rank->second;
  return writer_.source(source);
}

void ChromeCatalog::describe_hosts(const ChromePreamble& preamble) {
  Header& header = writer_.header();
  for (const auto& [pid, id] : processes_) {
    Process& process = header.processes[id];
    process.source = source_of_pid(preamble, process.pid);
    const Description& about = described_processes_[pid];
    if (!about.name.empty()) process.name = about.name;
    process.labels = about.labels;
    process.sort_index = about.sort_index;
  }
  for (const auto& [key, id] : host_tracks_) {
    const auto& [kind, pid, tid] = key;
    if (kind != TrackKind::thread) continue;
    const Description& about = described_threads_[{pid, tid}];
    if (!about.name.empty()) header.tracks[id].name = about.name;
    header.tracks[id].sort_index = about.sort_index;
  }
}

// As TensorFlow, JAX, PyTorch, rocprof and unitrace name a device's rows. A browser's "GPU Process" is on the host.
void ChromeCatalog::count_unknown_device_events() {
  static const Pattern kDevice(
      "^/(device:)?(GPU|gpu|TPU|XPU):[0-9]|^(GPU|XPU|NPU|HPU|MTIA|DEVICE)[ <]?[0-9]|^COPY$|^Ascend Hardware$");
  static const Pattern kStream("^[Ss]tream #?[0-9]");
  Header& header = writer_.header();
  for (const auto& [id, slices] : plain_slices_) {
    const Track& track = header.tracks[id];
    const Process& owner = header.processes[track.process];
    if (kDevice.is_in(owner.name) || kDevice.is_in(owner.labels) || kStream.is_in(track.name))
      header.count(Anomaly::unknown_device_events, slices);
  }
}

void ChromeCatalog::finish(const ChromePreamble& preamble, int64_t clock_offset_ns) {
  Header& header = writer_.header();
  Source& source = header.sources[source_] = preamble.source;
  source.rank = value_or(source.rank, place_.rank);
  source.clock_offset_ns = clock_offset_ns;
  for (const Warning& warning : preamble.warnings) header.add(warning);
  for (const auto& [name, track] : overhead_tracks_) header.tracks[track].process = launcher_of({});
  for (const auto& [key, stream] : streams_) {
    const auto [ordinal, number, launcher] = key;
    Track& track = header.tracks[stream.track];
    track.process = known(launcher) ? process(std::to_string(launcher)) : launcher_of(stream.correlations);
    has_unowned_work_ = has_unowned_work_ || !known(stream.correlations.most);
    Device& device = header.devices[track.device];
    device.source = source_of_pid(preamble, ordinal);
    const Device* described = preamble.device_numbered(ordinal);
    if (described == nullptr) continue;
    device.name = described->name;
    device.properties = described->properties;
  }
  describe_hosts(preamble);
  count_unknown_device_events();
}

}  // namespace ridgeline
