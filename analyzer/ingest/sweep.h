// One pass over events in time order that nests, joins and totals them.
#pragma once

#include <memory>
#include <set>

#include "analyzer/ingest/awaited_passes.h"
#include "analyzer/ingest/launch_table.h"
#include "analyzer/ingest/memory_pool.h"
#include "analyzer/ingest/slice_stack.h"
#include "analyzer/ingest/yielding_operators.h"
#include "analyzer/steps/step_builder.h"

namespace ridgeline {

class Sweep {
 public:
  Sweep(TraceWriter& writer, size_t events_per_window);

  void add(const Event& event);
  BorrowedGraphs& borrowed_graphs() { return launches_.borrowed_graphs(); }
  void save_drafts() { slices_.save_drafts(); }
  void finish();

  // Whether the event finishes something that is already stored.
  [[nodiscard]] bool awaits(const Event& event) const;
  // Roughly what it has yet to write for the events so far.
  [[nodiscard]] int64_t awaited_bytes() const;

  // An event came too late for its place. It is stored, but nesting, joins or busy time may be wrong until the trace
  // is rebuilt.
  [[nodiscard]] bool out_of_order() const { return out_of_order_; }

 private:
  struct TrackState {
    SliceStack stack;
    MemoryPool memory;
    LaneSet lanes;
    Id point_lane = kUnknown;  // for what takes no time: work without times, flow points, samples
    int64_t last_start = kUnknown;
    int64_t last_work_end = kUnknown;
    int64_t last_kernel_end = kUnknown;
    std::vector<int64_t> left_out;  // the keys of the open operators that yielded
    bool launches_for_program = false;
  };

  struct DeviceState {
    int64_t last_start = kUnknown;
    int64_t busy_until = kUnknown;
  };

  struct ProcessState {
    std::vector<Id> async_tracks;
    std::set<Id> compiling_tracks;  // that have had a compiler's range
    int64_t last_launch = kUnknown;
    int64_t last_async_event = kUnknown;
  };

  struct FlowPoint {
    Id id;
    Id lane;
    int64_t start;
  };

  struct SequenceKey {
    int64_t number;
    Id process;
    bool operator==(const SequenceKey&) const = default;
  };

  struct ForwardOperator {
    BackwardLinkRow link;
    Id track;  // unknown if several threads used the number, and the trace does not say whose it is
  };

  TrackState& state_of(Id track);
  void require_order(int64_t& last_ns, int64_t time_ns);
  // One for each kind of payload.
  void add(const Event& event, const SliceEvent& slice, TrackState& state);
  void add(const Event& event, const EndEvent& end, TrackState& state);
  void add(const Event& event, const WorkEvent& work, TrackState& state);
  void add(const Event& event, const MemoryEvent& memory, TrackState& state);
  void add(const Event& event, const CounterEvent& counter, TrackState& state);
  void add(const Event& event, const FlowEvent& flow, TrackState& state);

  [[nodiscard]] const Track& track_of(const Event& event) const { return writer_.header().tracks[event.track]; }
  void note_host_time(const Event& event, TrackState& state);
  bool is_compilers_trial(const Event& event, const TrackState& state);
  bool yields(const Event& event, const SliceEvent& slice, TrackState& state);
  void follow_waiting(const LiveSlices::Slice& slice, Id track, Id process);
  void add_launch(const Event& event, const SliceRow& call, CallRole role, TrackState& state);
  void link_passes(LiveSlices::Slice& slice, Id track, Id process);
  void place_timed_work(WorkRow& row, const Event& event, const WorkEvent& work, TrackState& state);
  Id point_lane(const Event& event, TrackState& state, int64_t depth);

  TraceWriter& writer_;
  LiveSlices slices_;
  LaunchTable launches_;
  SiteNesting sites_{writer_};
  AwaitedPasses awaited_{writer_};
  YieldingOperators yielding_{writer_};
  StepBuilder steps_;
  RecentMap<SequenceKey, ForwardOperator, KeyHash> forward_operators_{100'000};
  RecentMap<int64_t, FlowPoint> last_flow_points_{200'000};
  std::vector<std::unique_ptr<TrackState>> tracks_;
  std::vector<DeviceState> devices_;
  std::vector<ProcessState> processes_;
  Id last_id_ = 0;
  int64_t last_unjoined_work_ns_ = kUnknown;  // its sweep time
  bool out_of_order_ = false;
};

}  // namespace ridgeline
