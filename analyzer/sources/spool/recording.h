// Drains one window of a spool into FILE.partial while the program runs, and makes it FILE at the end.
#pragma once

#include <deque>
#include <functional>

#include "analyzer/sources/spool/spool_source.h"
#include "analyzer/sources/spool/thread_samples.h"

namespace ridgeline {

struct RecordingOptions {
  fs::path output;
  bool may_replace = false;
  bool starts_with_program = true;
  int64_t size_limit_bytes = kForever;
  std::string command;
  std::string declared_work;
  // How long an event may take to reach the spool without its writer having announced it.
  int64_t patience_ns = 1'000'000'000;
};

struct RecordingEnd {
  int64_t start_ns = 0;  // the recorded window, on the spool's clock
  int64_t end_ns = 0;
  int64_t exit_status = kUnknown;
  bool is_last = true;
};

fs::path partial_path(const fs::path& output);
fs::path spool_copy_path(const fs::path& partial);
// With its journal, and any copy of its spool.
void remove_partial(const fs::path& partial);
std::string host_name();

// A program's spool, which outlasts its windows.
struct LiveSpool {
  explicit LiveSpool(const fs::path& scratch_folder);
  LiveSpool(const LiveSpool&) = delete;
  LiveSpool& operator=(const LiveSpool&) = delete;
  ~LiveSpool();

  // Makes now the time 0 of its traces. Only before anything has been recorded.
  void restart_clock() const;

  SpoolFolder folder;
  SpoolSource source;
  bool is_needed_for_recovery = false;
};

class Recording {
 public:
  // Throws, leaving nothing behind, if the output cannot be created.
  Recording(LiveSpool& spool, RecordingOptions options);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  // `finish` numbers it if another file has taken the name meanwhile.
  [[nodiscard]] const fs::path& output() const { return options_.output; }
  [[nodiscard]] const fs::path& partial() const { return partial_.path; }
  Header& header() { return ingest_->header(); }

  // Until this is called, destroying the recording deletes it. From then on it stays, to be recovered.
  void keep() { partial_.keep = spool_.is_needed_for_recovery = true; }

  // Reads the spool, and writes and commits what is old enough. Call it about ten times a second, and again at once if
  // it returns false: it leaves a backlog rather than keep the caller waiting.
  bool drain();
  void add_samples(SamplesByPid& samples, int64_t end_ns = kForever) {
    store_samples(*ingest_, samples, control_.origin_ns, end_ns);
  }
  // Puts the header and what has been written where a kill cannot undo them.
  void commit();
  // As of the last drain. The time is on the spool's clock.
  [[nodiscard]] bool awaits_nothing_before(int64_t time_ns) const {
    return !polls_.empty() && polls_.back().frontier_ns >= time_ns - control_.origin_ns;
  }
  [[nodiscard]] bool has_live_writers() const { return spool_.source.has_live_writers(); }

  // `progress` is told how many events remain.
  // `last_samples` are added once it is known which processes the trace has.
  void finish(const RecordingEnd& end, const std::function<void(int64_t)>& progress, SamplesByPid last_samples = {});
  // For `progress` to call: puts those events beside the partial file, where they outlast this machine's scratch
  // folder.
  void copy_spool();

 private:
  struct PartialFile {
    PartialFile(const fs::path& output, bool may_replace);
    PartialFile(const PartialFile&) = delete;
    PartialFile& operator=(const PartialFile&) = delete;
    ~PartialFile();

    fs::path path;
    Descriptor lock;
    bool keep = false;
  };

  struct Poll {
    int64_t time_ns;
    int64_t frontier_ns;  // no event before this was outstanding then
  };

  int64_t next_watermark(int64_t now_ns, int64_t pending_since_ns);
  bool sweep_toward(int64_t watermark_ns);

  RecordingOptions options_;
  PartialFile partial_;
  LiveSpool& spool_;
  spool::Control& control_;
  std::unique_ptr<Ingest> ingest_;
  std::deque<Poll> polls_;
  int64_t watermark_ns_ = kUnknown;
  int64_t last_commit_ns_ = 0;
  size_t devices_seen_ = 0;
};

}  // namespace ridgeline
