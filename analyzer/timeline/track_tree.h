// The rows of a timeline: ranks, their devices and processes, and the tracks of those.
#pragma once

#include "analyzer/store/header.h"

namespace ridgeline {

struct TrackNode {
  enum class Kind { rank, device, process, seldom_needed, stream, thread, counter, model, steps };

  Kind kind = Kind::thread;
  std::string name;
  int64_t parent = kUnknown;
  int depth = 0;
  // A track's, from the top; a model has its stream's. A group has those that show how busy it is: of its streams, or
  // else of its threads.
  std::vector<Id> lanes;
  int64_t devices = 0;  // how many these lanes cover whole
  // If they cover one: that device, and the process that keeps it busiest.
  Id device = kUnknown;
  Id process = kUnknown;
  int64_t rank = kUnknown;  // of a rank or a device
  // For a counter.
  std::string unit;
  Id validity = kUnknown;  // a lane that is zero while this one is not being sampled

  [[nodiscard]] bool is_group() const { return kind < Kind::stream; }
  [[nodiscard]] std::string in_words(double value) const;
};

struct TrackTree {
  std::vector<TrackNode> nodes;  // each before its children
  // The whole trace, as two groups that are not among the nodes.
  TrackNode all_devices{TrackNode::Kind::device};
  TrackNode all_threads{TrackNode::Kind::process};

  struct Place {
    int64_t node = kUnknown;  // for a lane that is not drawn
    int position = 0;
  };
  std::vector<Place> places;  // by lane

  // `lane` is a stream's.
  [[nodiscard]] const TrackNode& device_of(Id lane) const;
  // "Rank 0, GPU 1, Stream 7"
  [[nodiscard]] std::string path_of(int64_t node) const;
};

// `busy_ns` is by track, for streams.
TrackTree track_tree(const Header& header, const std::vector<int64_t>& busy_ns, bool has_steps);

}  // namespace ridgeline
