#include "analyzer/timeline/track_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <tuple>

#include "analyzer/base/stable_sort.h"
#include "analyzer/base/text.h"
#include "schemas/sampled.h"

namespace ridgeline {
namespace {

using Kind = TrackNode::Kind;

constexpr int64_t kFewestFolded = 2;
constexpr int64_t kTimesBusierThanQuiet = 500;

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
  TreeBuilder(const Header& header, const std::vector<int64_t>& busy_ns)
      : header_(header), busy_ns_(busy_ns), lanes_(header.tracks.size()) {
    for (Id id = 0; id < std::ssize(header.tracks); ++id) {
      const Track& track = header.tracks[id];
      if (track.kind == TrackKind::stream) with_gpu_.insert(track.process);
      if (track.kind == TrackKind::thread) threads_[{track.process, track.number}] = &track;
    }
    tree_.places.resize(header.lanes.size());
    for (Id id = 0; id < std::ssize(header.lanes); ++id) {
      if (header.lanes[id].depth >= 0) lanes_[header.lanes[id].track].push_back(id);
    }
  }

  TrackTree build(bool has_steps) {
    if (has_steps) add({Kind::steps, "Steps"});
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
      const int64_t parent = ranks.size() > 1 && known(rank)
                                 ? add({.kind = Kind::rank, .name = fmt::format("Rank {}", rank), .rank = rank})
                                 : kUnknown;
      // Such as a DataLoader's workers.
      const auto is_helper = [&](const Owner& owner) {
        return std::get<Kind>(owner) == Kind::process && !with_gpu_.empty() && !with_gpu_.contains(std::get<2>(owner));
      };
      const int64_t helpers = std::ranges::count_if(std::views::keys(owners), is_helper);
      for (auto& [owner, tracks] : owners) {
        if (!is_helper(owner) || helpers < kFewestFolded) add_group(owner, tracks, parent, rank);
      }
      if (helpers < kFewestFolded) continue;
      const int64_t group = add({Kind::seldom_needed, fmt::format("{} processes without GPU work", helpers), parent});
      for (auto& [owner, tracks] : owners) {
        if (is_helper(owner)) add_group(owner, tracks, group, rank);
      }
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

  // The thread that these samples are of; any other track stands for itself.
  [[nodiscard]] const Track& thread_of(const Track& track) const {
    const auto found = threads_.find({track.process, track.number});
    return track.kind == TrackKind::samples && found != threads_.end() ? *found->second : track;
  }

  // Streams that hardly ever run, if there are several, and what a device says of its clocks.
  [[nodiscard]] std::map<Id, std::string> folders_of(const std::vector<Id>& tracks) const {
    int64_t all_ns = 0;
    for (const Id each : tracks) accumulate(all_ns, busy_ns_[each]);
    std::vector<Id> quiet;
    std::map<Id, std::string> folders;
    for (const Id each : tracks) {
      if (header_.tracks[each].kind == TrackKind::stream && busy_ns_[each] < all_ns / kTimesBusierThanQuiet)
        quiet.push_back(each);
      if (is_seldom_needed(header_.tracks[each])) folders[each] = "Clocks and throttling";
    }
    for (const Id each : quiet) {
      if (std::ssize(quiet) >= kFewestFolded) folders[each] = fmt::format("{} streams with little work", quiet.size());
    }
    return folders;
  }

  void add_track(Id track, TrackNode node) {
    node.lanes = lanes_[track];
    const bool has_model = node.kind == Kind::stream && tree_.nodes[node.parent].kind == Kind::device;
    if (has_model) {
      add({.kind = Kind::model,
           .name = "Model on " + node.name,
           .parent = node.parent,
           .lanes = node.lanes,
           .process = header_.tracks[track].process});
    }
    for (int position = 0; const Id lane : node.lanes) tree_.places[lane] = {std::ssize(tree_.nodes), position++};
    add(std::move(node));
  }

  void add_group(const Owner& owner, std::vector<Id>& tracks, int64_t parent, int64_t rank) {
    const auto [kind, order, id] = owner;
    const int64_t group = add({.kind = kind, .name = name_of_group(kind, id), .parent = parent, .rank = rank});
    std::map<Id, std::string> folders = folders_of(tracks);
    sort_stably(tracks, {}, [&](Id each) {
      const Track& track = thread_of(header_.tracks[each]);
      const bool is_counter = track.kind == TrackKind::counter;
      return std::tuple(is_counter, track.kind, folders.contains(each), is_counter ? sampled_track(track) : nullptr,
                        value_or(track.sort_index, 0), track.process, track.number, std::string_view(track.name),
                        &track == &header_.tracks[each]);
    });
    std::set<Id> processes;
    Id interval = kUnknown;
    for (const Id each : tracks) {
      const Track& track = header_.tracks[each];
      if (track.kind != TrackKind::counter) processes.insert(track.process);
      if (track.name == sampled::kIntervalNs) interval = lanes_[each][0];
    }
    std::vector<Id> lanes;
    int64_t folder = group;
    for (const Id each : tracks) {
      const Track& track = header_.tracks[each];
      if (is_bookkeeping(track)) continue;
      TrackNode node = node_of(track, interval);
      if (processes.size() > 1 && track.kind != TrackKind::counter)
        node.name += fmt::format(" of pid {}", header_.processes[track.process].pid);
      const bool is_folded = folders.contains(each);
      if (is_folded && tree_.nodes[folder].name != folders[each])
        folder = add({Kind::seldom_needed, folders[each], group});
      node.parent = is_folded ? folder : group;
      // A thread is sampled also while it sleeps.
      if (node.kind != Kind::counter && track.kind != TrackKind::samples) {
        std::ranges::copy(lanes_[each], std::back_inserter(lanes));
        if (is_folded) std::ranges::copy(lanes_[each], std::back_inserter(tree_.nodes[folder].lanes));
      }
      add_track(each, std::move(node));
    }
    const Id busiest = std::ranges::max(
        tracks, {}, [&](Id each) { return std::pair(header_.tracks[each].kind == TrackKind::stream, busy_ns_[each]); });
    const auto include_in = [&, is_device = kind == Kind::device, device = id](TrackNode& node) {
      if (lanes.empty() || (!is_device && node.devices > 0)) return;
      node.lanes.insert(node.lanes.end(), lanes.begin(), lanes.end());
      node.devices += is_device ? 1 : 0;
      node.device = node.devices == 1 ? device : kUnknown;
      node.process = node.devices == 1 ? header_.tracks[busiest].process : kUnknown;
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
      case TrackKind::samples:
        return {Kind::thread,
                "Samples of " + named_with_number(&thread_of(track) != &track ? thread_of(track).name : "", "thread",
                                                  track.number)};
      case TrackKind::async: return {Kind::thread, track.name.empty() ? "Async" : "Async: " + track.name};
      case TrackKind::thread: break;
    }
    return {Kind::thread, named_with_number(track.name, "Thread", track.number)};
  }

  const Header& header_;
  const std::vector<int64_t>& busy_ns_;
  std::set<Id> with_gpu_;
  std::map<std::pair<Id, int64_t>, const Track*> threads_;  // by process and number
  std::vector<std::vector<Id>> lanes_;                      // by track; they are made in order of depth
  TrackTree tree_;
};

}  // namespace

std::string TrackNode::in_words(double value) const {
  if (unit == "%") return fmt::format("{:.0f}%", 100 * value);
  if (!unit.empty()) return format_scaled(value, unit);
  return std::abs(value) >= 1e4 && std::abs(value) < 1e15 ? format_count(std::llround(value))
                                                          : fmt::format("{:.7g}", value);
}

const TrackNode& TrackTree::device_of(Id lane) const {
  const TrackNode* node = &nodes.at(places.at(lane).node);
  while (node->kind != Kind::device) node = &nodes.at(node->parent);
  return *node;
}

std::string TrackTree::path_of(int64_t node) const {
  const TrackNode& own = nodes.at(node);
  return known(own.parent) ? path_of(own.parent) + ", " + own.name : own.name;
}

TrackTree track_tree(const Header& header, const std::vector<int64_t>& busy_ns, bool has_steps) {
  return TreeBuilder(header, busy_ns).build(has_steps);
}

}  // namespace ridgeline
