#include "analyzer/timeline/track_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analyzer/base/stable_sort.h"
#include "analyzer/base/text.h"
#include "schemas/sampled.h"

namespace ridgeline {
namespace {

using Kind = TrackNode::Kind;

struct SampledTrack {
  std::string_view stored_name;
  const char* name;
  const char* unit;
  bool needs_interval = false;
};

constexpr auto kSampledTracks = std::to_array<SampledTrack>({
    {sampled::kReadBytes, "DRAM reads", "B/s", true},
    {sampled::kWrittenBytes, "DRAM writes", "B/s", true},
    {sampled::kTensorShare, "Tensor pipe", "%", true},
    {sampled::kFmaInstructions, "FMA pipe", "inst/s", true},
    {sampled::kWatts, "Power", "W"},
    {sampled::kClockHz, "SM clock", "Hz"},
    {sampled::kMemoryClockHz, "Memory clock", "Hz"},
    {sampled::kCelsius, "Temperature", "°C"},
    {sampled::kThrottledByPower, "Throttled by power", ""},
    {sampled::kThrottledByHeat, "Throttled by heat", ""},
    {sampled::kThrottledByHardware, "Throttled by hardware", ""},
});

const SampledTrack* sampled_track(const Track& track) {
  return known(track.device) ? std::ranges::find(kSampledTracks, track.name, &SampledTrack::stored_name)
                             : kSampledTracks.end();
}

bool is_seldom_needed(const Track& track) {
  const SampledTrack* found = sampled_track(track);
  return found != kSampledTracks.end() && !found->needs_interval && track.name != sampled::kWatts;
}

// One is how samples are told from gaps, and the other restates the tensor pipe's share.
bool is_bookkeeping(const Track& track) {
  return known(track.device) && (track.name == sampled::kIntervalNs || track.name == sampled::kTensorCycles);
}

std::string named_with_number(const std::string& name, const char* what, int64_t number) {
  if (!known(number)) return name.empty() ? what : name;
  if (name.empty()) return fmt::format("{} {}", what, number);
  return name.find(std::to_string(number)) != std::string::npos ? name : fmt::format("{} {}", name, number);
}

class TreeBuilder {
 public:
  explicit TreeBuilder(const Header& header) : header_(header), lanes_(header.tracks.size()) {
    tree_.places.resize(header.lanes.size());
    for (Id id = 0; id < std::ssize(header.lanes); ++id) {
      if (header.lanes[id].depth >= 0) lanes_[header.lanes[id].track].push_back(id);
    }
  }

  TrackTree build() {
    std::map<int64_t, std::map<Owner, std::vector<Id>>> ranks;
    for (Id id = 0; id < std::ssize(header_.tracks); ++id) {
      const Track& track = header_.tracks[id];
      if (lanes_[id].empty()) continue;
      const bool on_device = known(track.device);
      // Ranks on one host may share a device, and its streams then stay together.
      const Id source = on_device ? header_.devices[track.device].source : header_.processes[track.process].source;
      const Owner owner =
          on_device ? Owner{Kind::device, header_.devices[track.device].ordinal, track.device}
                    : Owner{Kind::process, value_or(header_.processes[track.process].sort_index, 0), track.process};
      ranks[header_.sources[source].rank][owner].push_back(id);
    }
    for (auto& [rank, owners] : ranks) {
      const int64_t parent =
          ranks.size() > 1 && known(rank) ? add({Kind::rank, fmt::format("Rank {}", rank)}) : kUnknown;
      for (auto& [owner, tracks] : owners) add_group(owner, tracks, parent);
    }
    return std::move(tree_);
  }

 private:
  using Owner = std::tuple<Kind, int64_t, Id>;

  int64_t add(TrackNode node) {
    node.name = printable(node.name);
    if (known(node.parent)) node.depth = tree_.nodes[node.parent].depth + 1;
    tree_.nodes.push_back(std::move(node));
    return std::ssize(tree_.nodes) - 1;
  }

  [[nodiscard]] std::string name_of_group(Kind kind, Id id) const {
    if (kind == Kind::process) {
      const Process& process = header_.processes[id];
      return named_with_number(process.name, "Process", process.pid) +
             (process.labels.empty() ? "" : " (" + process.labels + ")");
    }
    const Device& device = header_.devices[id];
    return fmt::format("{} {}{}{}", device.api == "OpenCL" ? "Device" : "GPU", value_or(device.ordinal, id),
                       device.name.empty() ? "" : ": ", device.name);
  }

  void add_group(const Owner& owner, std::vector<Id>& tracks, int64_t parent) {
    const auto [kind, order, id] = owner;
    const int64_t group = add({kind, name_of_group(kind, id), parent});
    sort_stably(tracks, {}, [&](Id each) {
      const Track& track = header_.tracks[each];
      const bool is_counter = track.kind == TrackKind::counter;
      return std::tuple(is_counter, is_seldom_needed(track), track.kind, is_counter ? sampled_track(track) : nullptr,
                        value_or(track.sort_index, 0), track.process, track.number, std::string_view(track.name));
    });
    std::set<Id> processes;
    Id interval = kUnknown;
    for (const Id each : tracks) {
      const Track& track = header_.tracks[each];
      if (track.kind != TrackKind::counter) processes.insert(track.process);
      if (track.name == sampled::kIntervalNs) interval = lanes_[each][0];
    }
    std::vector<Id> lanes;
    int64_t seldom_needed = kUnknown;
    for (const Id each : tracks) {
      const Track& track = header_.tracks[each];
      if (is_bookkeeping(track)) continue;
      TrackNode node = node_of(track, interval);
      if (processes.size() > 1 && track.kind != TrackKind::counter)
        node.name += fmt::format(" of pid {}", header_.processes[track.process].pid);
      if (is_seldom_needed(track) && !known(seldom_needed))
        seldom_needed = add({Kind::seldom_needed, "Clocks and throttling", group});
      node.parent = value_or(seldom_needed, group);
      node.lanes = lanes_[each];
      if (node.kind != Kind::counter) lanes.insert(lanes.end(), node.lanes.begin(), node.lanes.end());
      for (int position = 0; const Id lane : node.lanes) tree_.places[lane] = {std::ssize(tree_.nodes), position++};
      add(std::move(node));
    }
    const auto include_in = [&, is_device = kind == Kind::device](TrackNode& node) {
      if (lanes.empty() || (!is_device && node.devices > 0)) return;
      node.lanes.insert(node.lanes.end(), lanes.begin(), lanes.end());
      node.devices += is_device ? 1 : 0;
    };
    include_in(tree_.nodes[group]);
    include_in(kind == Kind::device ? tree_.all_devices : tree_.all_threads);
    if (known(parent)) include_in(tree_.nodes[parent]);
  }

  [[nodiscard]] TrackNode node_of(const Track& track, Id interval) const {
    if (is_of_pytorchs_memory(track)) return {.kind = Kind::counter, .name = track.name, .unit = "B"};
    switch (track.kind) {
      case TrackKind::stream:
        return {Kind::stream, named_with_number({}, header_.devices[track.device].api == "OpenCL" ? "Queue" : "Stream",
                                                track.number)};
      case TrackKind::memory: return {.kind = Kind::counter, .name = "Memory in use", .unit = "B"};
      case TrackKind::counter:
        if (const SampledTrack* found = sampled_track(track); found != kSampledTracks.end()) {
          return {.kind = Kind::counter,
                  .name = found->name,
                  .unit = found->unit,
                  .validity = found->needs_interval ? interval : kUnknown};
        }
        return {Kind::counter, track.name};
      case TrackKind::overhead: return {Kind::thread, track.name.empty() ? "Profiler overhead" : track.name};
      case TrackKind::samples: return {Kind::thread, fmt::format("Samples of thread {}", track.number)};
      case TrackKind::async: return {Kind::thread, track.name.empty() ? "Async" : "Async: " + track.name};
      case TrackKind::thread: break;
    }
    return {Kind::thread, named_with_number(track.name, "Thread", track.number)};
  }

  const Header& header_;
  std::vector<std::vector<Id>> lanes_;  // by track; they are made in order of depth
  TrackTree tree_;
};

}  // namespace

std::string TrackNode::in_words(double value) const {
  if (unit == "%") return fmt::format("{:.0f}%", 100 * value);
  return unit.empty() ? fmt::format("{:.7g}", value) : format_scaled(value, unit);
}

std::string TrackTree::path_of(int64_t node) const {
  const TrackNode& own = nodes.at(node);
  return known(own.parent) ? path_of(own.parent) + ", " + own.name : own.name;
}

TrackTree track_tree(const Header& header) { return TreeBuilder(header).build(); }

}  // namespace ridgeline
