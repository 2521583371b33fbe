// Launch calls that wait for their GPU work.
#pragma once

#include <list>
#include <unordered_map>

#include "analyzer/ingest/borrowed_graphs.h"
#include "analyzer/ingest/operator_paths.h"
#include "analyzer/store/keys.h"

namespace ridgeline {

class LaunchTable {
 public:
  LaunchTable(TraceWriter& writer, LiveSlices& slices) : writer_(writer), slices_(slices) {}

  // The ranges and operators around a call, outermost first.
  struct Scopes {
    std::vector<LiveSlices::Handle> slices;
    size_t of_waiting_thread = 0;  // so many come first: the ranges of a thread that waits for the calling one
    bool is_compilers_trial = false;
  };

  // Takes over a reference to each of the scopes.
  void add(Id process, const SliceRow& call, CallRole role, Scopes scopes);

  BorrowedGraphs& borrowed_graphs() { return borrowed_; }
  // The operators of the next work that joins this launch, if its graph is borrowed.
  [[nodiscard]] Id borrowed_path(Id process, int64_t correlation) const;

  // Fills in the work's launch and operator, and credits it to the scopes. False if its launch is not here.
  bool join(Id process, WorkRow& work, ConfigKey key, bool ran);

  [[nodiscard]] bool holds(Id process, int64_t correlation) const { return by_key_.contains({correlation, process}); }
  [[nodiscard]] int64_t waiting() const { return std::ssize(waiting_.launches); }

  void finish();

 private:
  struct Key {
    int64_t correlation;
    Id process;
    bool operator==(const Key&) const = default;
  };

  struct Part {
    int64_t start;
    ConfigKey key;
  };

  struct Launch {
    Key key;
    Id id;
    Id lane;
    int64_t start;
    int64_t duration;
    Id label;
    bool is_graph;
    bool must_start_work;
    Scopes scopes;
    std::vector<Part> parts;
    const BorrowedGraphs::Graph* borrowed = nullptr;
  };

  // Oldest first. Nothing says when a launch's last work has come, so each stays until newer ones crowd it out.
  struct Queue {
    size_t capacity;
    std::list<Launch> launches;
    size_t load = 0;
  };

  static size_t load_of(const Launch& launch) { return 1 + launch.scopes.slices.size() / 16 + launch.parts.size(); }
  Queue& queue_of(const Launch& launch);
  void trim(Queue& queue);
  void retire(std::list<Launch>::iterator launch);

  TraceWriter& writer_;
  LiveSlices& slices_;
  ServedSteps steps_{writer_, slices_};
  OperatorPaths paths_{writer_, slices_, steps_};
  BorrowedGraphs borrowed_;
  Queue waiting_{400'000};
  Queue served_{2'048};
  Queue served_graphs_{200'000};
  std::unordered_map<Key, std::list<Launch>::iterator, KeyHash> by_key_;
};

}  // namespace ridgeline
