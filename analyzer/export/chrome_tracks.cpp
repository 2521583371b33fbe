#include "analyzer/export/chrome_tracks.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/text.h"

namespace ridgeline {
namespace {

// Above any Linux pid.
constexpr int64_t kFirstInventedNumber = 5'000'000;
constexpr int64_t kOnTrackItself = -1;

int64_t claim(std::set<int64_t>& taken, int64_t wanted) {
  if (wanted < 0 || wanted >= kFirstInventedNumber || taken.contains(wanted)) {
    wanted = std::max(kFirstInventedNumber, taken.empty() ? 0 : *taken.rbegin() + 1);
  }
  taken.insert(wanted);
  return wanted;
}

}  // namespace

ChromeTracks::ChromeTracks(const Header& header) : header_(header) {
  const auto with_rank = [&](Id source, const std::string& name) {
    const int64_t rank = header.sources[source].rank;
    return known(rank) ? fmt::format("{} (rank {})", name, rank) : name;
  };
  std::set<int64_t> pids;
  for (const Device& device : header.devices) {
    const int64_t pid = device_pids_.emplace_back(claim(pids, device.ordinal));
    describe("process", {pid, 0},
             with_rank(device.source, fmt::format("GPU {}: {}", value_or(device.ordinal, pid), device.name)),
             kFirstInventedNumber + pid);
  }
  // A host thread's number must differ from every pid but its own process's, or viewers take it for that main thread.
  host_tids_ = pids;
  for (const Process& process : header.processes) {
    const int64_t pid = process_pids_.emplace_back(claim(pids, process.pid));
    describe("process", {pid, 0}, with_rank(process.source, process.name),
             value_or(process.sort_index, std::ssize(process_pids_)));
    if (!process.labels.empty()) add_metadata("process", "labels", {pid, 0}, json_quoted(process.labels));
    if (pid >= kFirstInventedNumber) host_tids_.insert(pid);
  }
}

ChromeTracks::Place ChromeTracks::place_of(Id lane_id, bool apart) {
  const Lane& lane = header_.lanes.at(lane_id);
  const auto [entry, is_new] = places_.try_emplace({lane.track, apart ? lane.depth : kOnTrackItself});
  if (!is_new) return entry->second;
  const Track& track = header_.tracks[lane.track];
  const bool on_device = track.kind == TrackKind::stream;
  Place& place = entry->second;
  place.pid = on_device ? device_pids_[track.device] : process_pids_[track.process];
  place.tid = claim(on_device ? stream_tids_[place.pid] : host_tids_, apart ? kUnknown : track.number);
  describe("thread", place, name_of(track, apart ? lane.depth : kOnTrackItself),
           value_or(track.sort_index, value_or(track.number, place.tid)));
  return place;
}

std::string ChromeTracks::name_of(const Track& track, int64_t depth) const {
  std::string name = track.name.empty() ? "Profiler overhead" : track.name;
  if (track.kind == TrackKind::stream) {
    name = fmt::format("{} {}", header_.devices[track.device].api == "OpenCL" ? "queue" : "stream", track.number);
    if (header_.processes.size() > 1) name += fmt::format(" of pid {}", header_.processes[track.process].pid);
  } else if (track.kind == TrackKind::thread && !known(track.number)) {
    name = track.name;
  } else if (track.kind != TrackKind::overhead) {
    name = fmt::format("thread {}", track.number) + (track.name.empty() ? "" : " (" + track.name + ")");
  }
  return depth == kOnTrackItself ? name : name + ", overlapping";
}

void ChromeTracks::describe(std::string_view what, Place place, const std::string& name, int64_t order) {
  add_metadata(what, "name", place, json_quoted(name));
  add_metadata(what, "sort_index", place, std::to_string(order));
}

void ChromeTracks::add_metadata(std::string_view what, std::string_view key, Place place, const std::string& json) {
  metadata_.push_back(fmt::format(R"({{"ph":"M","name":"{}_{}","pid":{},"tid":{},"ts":0,"args":{{"{}":{}}}}})", what,
                                  key, place.pid, place.tid, key, json));
}

}  // namespace ridgeline
