#include "analyzer/ingest/sweep.h"

#include <algorithm>

namespace ridgeline {

Sweep::Sweep(TraceWriter& writer, size_t events_per_window)
    : writer_(writer),
      slices_(writer),
      launches_(writer, slices_),
      steps_(writer.header(), [&writer]() -> const Database& { return writer.database(); }, events_per_window) {}

void Sweep::add(const Event& event) {
  TrackState& state = state_of(event.track);
  if (event.as<EndEvent>() == nullptr) writer_.count_event(event.start);
  std::visit([&](const auto& payload) { add(event, payload, state); }, event.payload);
}

void Sweep::finish() {
  launches_.finish();
  awaited_.finish();
  for (const std::unique_ptr<TrackState>& state : tracks_) {
    if (state != nullptr) state->stack.finish();
  }
  writer_.flush();
  steps_.finish();
}

int64_t Sweep::awaited_bytes() const {
  constexpr int64_t kBytesPerWorkRow = 90;
  return launches_.waiting() * kBytesPerWorkRow + steps_.awaited_bytes();
}

bool Sweep::awaits(const Event& event) const {
  if (const auto* work = event.as<WorkEvent>()) return launches_.holds(track_of(event).process, work->correlation);
  const auto* end = event.as<EndEvent>();
  return end != nullptr && event.track < std::ssize(tracks_) && tracks_[event.track] != nullptr &&
         tracks_[event.track]->stack.has_begun(end->correlation);
}

Sweep::TrackState& Sweep::state_of(Id id) {
  if (id < std::ssize(tracks_) && tracks_[id] != nullptr) return *tracks_[id];
  const Header& header = writer_.header();
  tracks_.resize(header.tracks.size());
  devices_.resize(header.devices.size());
  processes_.resize(header.processes.size());
  const Track& track = header.tracks.at(id);
  if (track.kind == TrackKind::async) processes_[track.process].async_tracks.push_back(id);
  tracks_[id] = std::make_unique<TrackState>(
      TrackState{{writer_, slices_, sites_, id, track.kind == TrackKind::thread}, {writer_, id, last_id_}});
  return *tracks_[id];
}

void Sweep::require_order(int64_t& last_ns, int64_t time_ns) {
  out_of_order_ = out_of_order_ || time_ns < last_ns;
  last_ns = std::max(last_ns, time_ns);
}

void Sweep::note_host_time(const Event& event, TrackState& state) {
  const Track& track = track_of(event);
  ProcessState& process = processes_[track.process];
  // The profiler reports its overhead when that is over, and nothing depends on where it lies.
  if (track.kind != TrackKind::overhead) require_order(state.last_start, event.start);
  if (track.kind == TrackKind::async) {
    out_of_order_ = out_of_order_ || event.start < process.last_launch;
    process.last_async_event = std::max(process.last_async_event, event.start);
  }
  writer_.header().cover(event.start);
}

// XLA tries kernels on threads of its own while one thread compiles. A thread that works for the program may go on.
bool Sweep::is_compilers_trial(const Event& event, const TrackState& state) {
  return std::ranges::any_of(processes_[track_of(event).process].compiling_tracks, [&](Id track) {
    return (track == event.track || !state.launches_for_program) && tracks_[track]->stack.is_compiling_at(event.start);
  });
}

bool Sweep::yields(const Event& event, const SliceEvent& slice, TrackState& state) {
  const LiveSlices::Slice* caller = state.stack.innermost_operator_at(event.start);
  return is_compilers_trial(event, state) || (caller != nullptr && yielding_.is_accounted_for(slice.name, *caller));
}

void Sweep::add(const Event& event, const SliceEvent& slice, TrackState& state) {
  if (slice.kind == SliceKind::sample) {
    require_order(state.last_start, event.start);
    state.stack.open(event, slice, ++last_id_);
    return;
  }
  note_host_time(event, state);
  if ((slice.flags & kMayYield) != 0 && !known(slice.end) && yields(event, slice, state))
    return state.left_out.push_back(slice.correlation);
  if (known(slice.end)) writer_.header().cover(slice.end);
  const Track& track = track_of(event);
  const LiveSlices::Handle opened = state.stack.open(event, slice, ++last_id_);
  if (track.kind == TrackKind::thread) follow_waiting(slices_[opened], event.track, track.process);
  if (slice.kind == SliceKind::range && slice.pass == Pass::compilation)
    processes_[track.process].compiling_tracks.insert(event.track);
  if (slice.kind == SliceKind::op) link_passes(slices_[opened], event.track, track.process);
  steps_.add(slices_[opened].row);
  if (known(slice.end) && (slice.flags & kMayStartWork) != 0 && known(slice.correlation))
    add_launch(event, slices_[opened].row, slice.role, state);
}

void Sweep::add(const Event& event, const EndEvent& end, TrackState& state) {
  note_host_time(event, state);
  if (!state.left_out.empty() && state.left_out.back() == end.correlation) return state.left_out.pop_back();
  if (const Id slice = state.stack.end(event, end); known(slice))
    steps_.end_slice(track_of(event).process, slice, event.start);
}

void Sweep::follow_waiting(const LiveSlices::Slice& slice, Id track, Id process) {
  if (!counts_in_operator_table(slice.kind)) return;
  // XLA's backward pass runs where its forward pass does.
  if (slice.pass != Pass::backward || (slice.row.flags & kMayYield) != 0) {
    awaited_.note_activity(track, process, slice.row.start, slice.kind == SliceKind::op);
  } else if (slice.kind == SliceKind::op && !slice.caller) {
    awaited_.note_backward(track, process, slice.row.start);
  }
}

void Sweep::add_launch(const Event& event, const SliceRow& call, CallRole role, TrackState& state) {
  const Track& track = track_of(event);
  ProcessState& process = processes_[track.process];
  out_of_order_ = out_of_order_ || event.start < last_unjoined_work_ns_ || event.start < process.last_async_event;
  process.last_launch = std::max(process.last_launch, event.start);
  LaunchTable::Scopes scopes{.is_compilers_trial = is_compilers_trial(event, state)};
  state.launches_for_program = state.launches_for_program || !scopes.is_compilers_trial;
  if (const Id waiting = awaited_.waiting_for(event.track); known(waiting))
    tracks_[waiting]->stack.retain_scopes_at(event.start, bit(SliceKind::range), scopes.slices);
  scopes.of_waiting_thread = scopes.slices.size();
  constexpr int64_t kKinds = bit(SliceKind::range) | bit(SliceKind::op);
  for (const Id async_track : process.async_tracks)
    tracks_[async_track]->stack.retain_scopes_at(event.start, kKinds, scopes.slices);
  state.stack.retain_scopes_at(event.start, kKinds, scopes.slices);
  launches_.add(track.process, call, role, std::move(scopes));
}

// Operators bear the number that autograd's next node will get, so the last one with a number made that node.
void Sweep::link_passes(LiveSlices::Slice& slice, Id track, Id process) {
  const SliceRow& row = slice.row;
  const SequenceKey key{row.numbers[kSequenceNumber], process};
  if (!known(key.number)) return;
  const ForwardOperator* forward = forward_operators_.find(key);
  if (!slice.is_backward_node) {
    const bool is_sole_thread = forward == nullptr || forward->track == track;
    return forward_operators_.set(
        key, {{kUnknown, row.id, row.lane, row.start, row.label}, is_sole_thread ? track : kUnknown});
  }
  if (forward == nullptr || !known(forward->track)) return;
  awaited_.note_forward_thread(track, forward->track, tracks_[forward->track]->stack.has_range_at(row.start),
                               row.start);
  const auto link_to_forward = [&](LiveSlices::Slice& backward) {
    BackwardLinkRow link = forward->link;
    link.id = backward.row.id;
    backward.forward_label = link.forward_label;
    sites_.place(backward, writer_.site_of_label(link.forward_label));
    writer_.write(link);
  };
  link_to_forward(slice);
  // The engine's slice around a node has no number, unless torch.profiler copied it there.
  if (!slice.caller) return;
  LiveSlices::Slice& engine = slices_[*slice.caller];
  if (engine.is_backward_node && !known(engine.row.numbers[kSequenceNumber]) && engine.callees == 0)
    link_to_forward(engine);
}

void Sweep::add(const Event& event, const WorkEvent& work, TrackState& state) {
  const Track& track = track_of(event);
  Header& header = writer_.header();
  const bool ran = work.kind != WorkKind::failed;
  WorkRow row{.start = event.start,
              .id = ++last_id_,
              .config = work.config,
              .bytes = work.bytes,
              .correlation = work.correlation,
              .arguments = event.arguments,
              .graph = work.graph,
              .graph_node = work.graph_node,
              .external_id = work.external_id};
  const Id captured_path = value_or(work.captured_path, launches_.borrowed_path(track.process, work.correlation));
  if (known(captured_path)) {
    row.path = captured_path;
    row.op_label = writer_.captured_level(row.path).operator_label;
    row.pass = writer_.captured_level(row.path).pass;
  }
  const int64_t previous_end = state.last_work_end;
  if (known(work.end)) {
    place_timed_work(row, event, work, state);
  } else {
    row.lane = point_lane(event, state, Lane::kUntimedDepth);
    header.count(ran ? Anomaly::untimed_work : Anomaly::failed_commands);
  }
  if (known(captured_path)) header.lanes[row.lane].slice_kinds |= bit(SliceKind::op);

  const ConfigKey key{row.config, track.device};
  if (!known(work.correlation) || !launches_.join(track.process, row, key, ran)) {
    header.count(Anomaly::work_without_launch);
    last_unjoined_work_ns_ = std::max(last_unjoined_work_ns_, event.sweep_time());
  } else if (known(row.duration)) {
    const int64_t launch_end = row.start - row.launch_lead + row.launch_duration;
    row.delay_ns = std::max<int64_t>(0, row.start - std::max(launch_end, previous_end));
  }
  writer_.write(row);
  writer_.tiles().add(row, ran, header);
  if (!known(row.duration)) return;
  writer_.draw(row);
  steps_.add(row);
}

void Sweep::place_timed_work(WorkRow& row, const Event& event, const WorkEvent& work, TrackState& state) {
  const Track& track = track_of(event);
  DeviceState& device = devices_[track.device];
  require_order(device.last_start, event.start);
  row.lane = state.lanes.id(state.lanes.occupy(writer_, event.track, 0, event.start, work.end));
  row.duration = work.end - event.start;
  row.overlap_ns = std::clamp(device.busy_until, event.start, work.end) - event.start;
  row.queued_lead = minus(event.start, work.queued);
  row.submitted_lead = minus(event.start, work.submitted);
  device.busy_until = std::max(device.busy_until, work.end);
  // Kernels on one of OpenCL's queues may really run side by side, and so did one that ends first.
  if (work.kind == WorkKind::kernel && work.end > state.last_kernel_end) {
    if (writer_.header().devices[track.device].api != "OpenCL")
      row.waiting_ns = std::max(state.last_kernel_end, event.start) - event.start;
    state.last_kernel_end = work.end;
  }
  state.last_work_end = std::max(state.last_work_end, work.end);
  writer_.header().cover(event.start);
  writer_.header().cover(work.end);
}

void Sweep::add(const Event& event, const MemoryEvent& memory, TrackState& state) {
  require_order(state.last_start, event.start);
  // A driver's allocations are followed even while nothing is recorded.
  if (!known(track_of(event).device)) writer_.header().cover(event.start);
  state.memory.add(event.start, memory,
                   known(memory.thread) ? state_of(memory.thread).stack.operator_at(event.start) : memory.label);
}

void Sweep::add(const Event& event, const CounterEvent& counter, TrackState& state) {
  // A device is sampled for a little longer than it is recorded.
  if (!known(track_of(event).device)) writer_.header().cover(event.start);
  const CounterRow row{point_lane(event, state, 0), event.start, ++last_id_, counter.value};
  writer_.write(row);
  writer_.draw(row);
}

void Sweep::add(const Event& event, const FlowEvent& flow, TrackState& state) {
  writer_.header().cover(event.start);
  FlowRow row{.lane = point_lane(event, state, Lane::kFlowDepth),
              .start = event.start,
              .id = ++last_id_,
              .label = flow.label,
              .arguments = event.arguments,
              .key = flow.key,
              .step = flow.step};
  if (const FlowPoint* previous = last_flow_points_.find(row.key); previous != nullptr && row.step != FlowStep::start) {
    row.previous = previous->id;
    row.previous_lane = previous->lane;
    row.previous_lead = row.start - previous->start;
  }
  // An end leaves the flow as it is, since one start may lead to several.
  if (row.step == FlowStep::start || row.step == FlowStep::step)
    last_flow_points_.set(row.key, {row.id, row.lane, row.start});
  writer_.write(row);
}

Id Sweep::point_lane(const Event& event, TrackState& state, int64_t depth) {
  if (!known(state.point_lane)) state.point_lane = writer_.add_lane(event.track, depth);
  return state.point_lane;
}

}  // namespace ridgeline
