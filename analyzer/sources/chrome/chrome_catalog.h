// The processes, threads and devices of a Chrome trace. A file may describe them before or after their events, so
// they are completed at its end.
#pragma once

#include <map>
#include <set>

#include "analyzer/ingest/ingest.h"
#include "analyzer/sources/chrome/chrome_preamble.h"
#include "analyzer/sources/chrome/event_parser.h"

namespace ridgeline {

class ChromeCatalog {
 public:
  ChromeCatalog(const fs::path& path, TraceWriter& writer, const InputPlace& place);

  // `key` is a thread's id or a counter's name.
  Id host_track(TrackKind kind, std::string_view pid, std::string_view key = {});
  Id stream_track(const ChromeEvent& work);
  // For a slice of this name.
  Id overhead_track(std::string_view name);
  void note_launch(Id track, int64_t correlation);
  // A slice that is nothing more to Ridgeline. On a device's track, it is work that was not understood.
  void note_plain_slice(Id track) { ++plain_slices_[track]; }
  void add_metadata(const ChromeEvent& event);

  void finish(const ChromePreamble& preamble, int64_t clock_offset_ns);

  // Whether, once finished, some work cannot be joined to its launch though that may be in the file.
  [[nodiscard]] bool has_unowned_work() const { return has_unowned_work_; }
  [[nodiscard]] const std::set<Id>& launching_tracks() const { return launching_tracks_; }

 private:
  struct Correlations {
    int64_t least = kForever;
    int64_t most = kUnknown;

    void add(int64_t correlation);
  };
  struct Stream {
    Id track;
    Correlations correlations;
  };
  struct Description {
    std::string name;
    std::string labels;
    int64_t sort_index = kUnknown;
  };

  Id process(const std::string& pid);
  Id add_track(const Track& track);
  Id launcher_of(const Correlations& work);
  void count_unknown_device_events();
  void describe_hosts(const ChromePreamble& preamble);
  Id source_of_pid(const ChromePreamble& preamble, int64_t pid);

  const fs::path& path_;
  TraceWriter& writer_;
  InputPlace place_;
  Id source_;
  std::map<std::string, Id> processes_;
  std::map<std::tuple<TrackKind, std::string, std::string>, Id, std::less<>> host_tracks_;
  std::map<std::tuple<int64_t, int64_t, int64_t>, Stream> streams_;  // by device, stream and launching pid
  std::map<std::string, Id> overhead_tracks_;                        // by their names
  std::map<Id, Correlations> launches_by_process_;
  std::set<Id> launching_tracks_;
  std::unordered_map<Id, int64_t> plain_slices_;  // by track
  bool has_unowned_work_ = false;
  std::map<std::string, Description> described_processes_;
  std::map<std::pair<std::string, std::string>, Description> described_threads_;
};

}  // namespace ridgeline
