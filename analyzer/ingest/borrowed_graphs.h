// Graphs that are known from a separate trace of their capture, and which of them each replay is. Nothing in the files
// links the two, so a replay takes a graph that has as many nodes, and the size that its step needs.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "analyzer/ingest/recent_map.h"
#include "analyzer/store/rows.h"

namespace ridgeline {

class BorrowedGraphs {
 public:
  struct Graph {
    int64_t file = 0;
    int64_t tokens = 0;     // that it has room for
    std::vector<Id> paths;  // of each node's operators, in order; kUnknown for a node without any
  };

  // In the order of their capture, and before any replay is read.
  void add(Graph graph);
  [[nodiscard]] bool empty() const { return graphs_.empty(); }

  // While a file is read. A launch may come before its work, or soon after it.
  void note_launch(Id track, int64_t correlation);
  void note_work(int64_t correlation);
  void end_file();
  // `tracks` gives the id that each track has now.
  void settle(const std::vector<Id>& tracks);

  struct Step {
    Id id = kUnknown;
    int64_t tokens = 0;  // 0 if they are unknown
  };
  // Call for each launch of a graph, in order. Null unless one graph fits.
  const Graph* replayed_by(Id track, int64_t correlation, const Step& step);

 private:
  struct Replay {
    Id track;
    int64_t correlation;
    size_t nodes;
    auto operator<=>(const Replay&) const = default;
  };

  // A model that is cut into pieces replays one graph after another in each step.
  struct Progress {
    Id step = kUnknown;
    std::map<size_t, size_t> replays_by_nodes;
  };

  std::map<size_t, std::map<int64_t, std::vector<Graph>>> graphs_;  // by nodes, and then by tokens
  std::unordered_map<int64_t, Replay> replays_of_file_;
  static constexpr size_t kMostEarlyWork = 200'000;
  RecentMap<int64_t, size_t> early_work_{kMostEarlyWork};  // by correlation
  std::vector<Replay> replays_;
  std::map<Id, Progress> progress_by_track_;
};

}  // namespace ridgeline
