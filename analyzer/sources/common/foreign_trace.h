// Takes the events of another profiler's file, whose reader names things as that profiler numbers them.
#pragma once

#include <map>

#include "analyzer/ingest/ingest.h"
#include "analyzer/sources/common/kernel_names.h"

namespace ridgeline {

// Far above real files, which have up to some thousands. Each track takes memory for the whole import.
inline constexpr size_t kMostImportedTracks = 200'000;
void require_room_for_track(const fs::path& path, size_t tracks);

class ForeignTrace {
 public:
  // On the file's clock. An event whose times are impossible is counted and skipped.
  struct Times {
    int64_t start;
    int64_t end;
  };

  // `origin_unix_ns` is the file's time 0, if that is known.
  ForeignTrace(const fs::path& path, Ingest& ingest, const InputPlace& place, const std::string& format,
               int64_t origin_unix_ns = kUnknown);

  [[nodiscard]] const fs::path& path() const { return path_; }
  TraceWriter& writer() { return ingest_.writer(); }
  void count(Anomaly anomaly, int64_t amount = 1) { ingest_.header().count(anomaly, amount); }

  void name_host(std::string host) { ingest_.header().sources[source_].host = std::move(host); }
  // The tracks that are asked for next belong to it. At first they belong to a process without a pid.
  void enter_process(int64_t pid, const std::string& name);
  // Before its first stream is asked for.
  void describe_device(int64_t ordinal, Device device) { devices_[ordinal] = std::move(device); }
  Id thread(int64_t tid, std::string_view name = {}) { return track(TrackKind::thread, kUnknown, tid, name); }
  Id async_track() { return track(TrackKind::async, kUnknown, kUnknown, {}); }
  Id stream(int64_t ordinal, int64_t number) { return track(TrackKind::stream, ordinal, number, {}); }

  Label label(SliceKind kind, std::string_view name, std::string_view category);
  // GPU work with its correlation belongs to the slice.
  void add_slice(Id track, Times times, const Label& label, Id arguments = kUnknown, int64_t correlation = kUnknown);
  // A range that spells out an operator, as those of PyTorch's emit_nvtx do, becomes that operator.
  void add_annotation(Id track, Times times, SliceKind kind, std::string_view text, std::string_view category);
  void add_call(Id track, Times times, std::string_view name, std::string_view category, CallRole role,
                int64_t correlation);
  Config kernel(std::string_view name, const LaunchShape& shape) {
    return {.name = kernel_names_.id_of(name), .shape = shape};
  }
  // `description` gives a copy's direction and memory, in any profiler's words.
  Config transfer(WorkKind kind, std::string_view description);
  void add_work(Id track, Times times, const Config& config, WorkEvent work, Id arguments = kUnknown);

 private:
  Id track(TrackKind kind, int64_t ordinal, int64_t number, std::string_view name);
  // The start on the trace's clock, or nothing if the event is skipped.
  std::optional<int64_t> start_of(Times times);

  const fs::path& path_;
  Ingest& ingest_;
  InputPlace place_;
  int64_t offset_ns_;
  Id source_;
  Process process_;
  int64_t last_start_ns_ = kUnknown;
  KernelNameStore kernel_names_{ingest_.writer()};
  std::map<int64_t, Device> devices_;
  std::map<std::tuple<int64_t, TrackKind, int64_t, int64_t>, Id> tracks_;  // by pid, kind, device and number
};

}  // namespace ridgeline
