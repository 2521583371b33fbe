// Everything in a trace but its events and their names. It is small enough to keep in memory.
#pragma once

#include <string>
#include <vector>

#include "analyzer/base/warnings.h"
#include "analyzer/store/rows.h"
#include "analyzer/store/sqlite.h"
#include "schemas/anomalies.h"

namespace ridgeline {

// Raise this when tiles, lane blocks or steps change. In a trace with another, they are rebuilt from its rows.
inline constexpr int64_t kDerivedVersion = 8;
// In its place, marks a trace whose rows came out of order and must be swept again.
inline constexpr int64_t kNeedsSweep = 0;

struct Source {
  std::string host;
  int64_t rank = kUnknown;
  int64_t clock_offset_ns = 0;   // already added to the source's times
  std::string distributed_info;  // JSON, as PyTorch describes its job
};

struct Process {
  Id source = kUnknown;
  int64_t pid = kUnknown;
  int64_t instance = 0;
  std::string name;
  std::string labels;
  int64_t sort_index = kUnknown;
};

// Starts the identity of a device that its file knows only by number, so that no other file can share it.
inline constexpr std::string_view kIdentityWithinFile = "file ";

struct Device {
  Id source = kUnknown;
  int64_t ordinal = kUnknown;  // in the first process that used it
  std::string identity;
  std::string api;
  std::string name;
  DeviceProperties properties;
  std::string calibration;  // JSON
};

struct Track {
  TrackKind kind = TrackKind::thread;
  Id process = kUnknown;
  Id device = kUnknown;
  int64_t ordinal = kUnknown;  // the device's number in this process
  int64_t number = kUnknown;   // the thread's or the stream's
  std::string name;
  int64_t sort_index = kUnknown;
};

// PyTorch's allocators know a GPU by its number alone, so their tracks have no device. `gpu` is kUnknown for the CPU.
Track track_of_tensors(Id process, int64_t gpu);
// A counter of the bytes that the allocator has taken from the driver.
Track track_of_reserve(Id process, int64_t gpu);
bool is_of_pytorchs_memory(const Track& track);

struct Lane {
  static constexpr int64_t kUntimedDepth = -1;
  static constexpr int64_t kFlowDepth = -2;
  Id track = kUnknown;
  int64_t depth = 0;
  int64_t slice_kinds = 0;  // a bit for each SliceKind that it holds; a stream's holds operators if it replays some
};

constexpr int64_t bit(SliceKind kind) { return int64_t{1} << static_cast<int64_t>(kind); }

// What the clock of `prof-run --steps` saw. A turn of that clock need not be a step of the trace.
struct TimedSteps {
  int64_t count = kUnknown;          // of the turns that were timed with tracing off
  int64_t unrecorded_ns = kUnknown;  // their median
  int64_t recorded_ns = kUnknown;    // that of the turns in the trace
};

struct Header {
  std::string source;  // "recording", or the format that was imported
  int64_t origin_unix_ns = kUnknown;
  int64_t start_ns = kUnknown;
  int64_t end_ns = kUnknown;
  std::string command;
  int64_t exit_status = kUnknown;
  int64_t starts_late = kUnknown;  // 1 if the program is known to have run before the trace
  int64_t ends_early = kUnknown;   // or after it
  std::string declared_work;       // JSON, from prof-run --work
  std::string step_range;          // from prof-run --step
  TimedSteps timed_steps;
  int64_t derived_version = kDerivedVersion;
  int64_t finished = kUnknown;  // 1 once every event and tile is in

  // Only while recording.
  std::string spool;
  int64_t watermark_ns = kUnknown;

  // An id is a position in one of these.
  std::vector<Source> sources;
  std::vector<Process> processes;
  std::vector<Device> devices;
  std::vector<Track> tracks;
  std::vector<Lane> lanes;
  std::vector<Warning> warnings;

  // `detail` joins the message, unless it is there already.
  void count(Anomaly anomaly, int64_t amount = 1, std::string_view detail = {});
  void add(const Warning& warning);
  [[nodiscard]] int64_t count_of(Anomaly anomaly) const;
  [[nodiscard]] bool complete() const;
  [[nodiscard]] bool has_operators() const;
  // Widens the trace to hold this time.
  void cover(int64_t time_ns);

  [[nodiscard]] const Track& track_of(Id lane) const { return tracks.at(lanes.at(lane).track); }
};

void save(const Header& header, const Database& database);
// Checks that the ids within it are sound.
Header load_header(const Database& database);

}  // namespace ridgeline
