#include "analyzer/steps/stored_events.h"

#include <set>

#include "analyzer/steps/process_steps.h"

namespace ridgeline {

std::vector<Id> working_processes(const Header& header) {
  std::set<std::pair<int64_t, Id>> on_device;
  std::set<std::pair<int64_t, Id>> on_host;
  for (const Lane& lane : header.lanes) {
    const Track& track = header.tracks[lane.track];
    if (!known(track.process)) continue;
    const std::pair key(header.sources[header.processes[track.process].source].rank, track.process);
    if (track.kind == TrackKind::stream && lane.depth >= 0) on_device.insert(key);
    if ((lane.slice_kinds & (bit(SliceKind::op) | bit(SliceKind::range))) != 0) on_host.insert(key);
  }
  std::vector<Id> processes;
  int64_t last_rank = kForever;
  for (const auto& [rank, process] : on_device.empty() ? on_host : on_device) {
    // A rank's later processes on the host are its data loaders.
    if (std::exchange(last_rank, rank) != rank || !on_device.empty()) processes.push_back(process);
  }
  return processes;
}

std::vector<Id> lanes_of_process(const EventReader& events, Id process, bool of_streams) {
  return events.lanes_where([&](const Lane& lane, const Track& track) {
    return track.process == process && lane.depth >= 0 &&
           (of_streams ? track.kind == TrackKind::stream : (lane.slice_kinds & ~bit(SliceKind::sample)) != 0);
  });
}

namespace {

// False if it was misled.
bool try_to_find_steps(const EventReader& events, Id process, const CutOptions& options, const Database& steps) {
  ProcessStepBuilder builder(events.header(), process, options);
  EventReader::Cursor<SliceRow> slices(events, lanes_of_process(events, process, false), {});
  EventReader::Cursor<WorkRow> work(events, lanes_of_process(events, process, true), {});
  const auto add_next = [&](auto& cursor) {
    const auto row = cursor.next();
    const int64_t duration = row ? value_or(row->duration, 0) : -1;
    if (duration < 0 || duration > kLargestTimeNs || std::abs(row->start / 2) > kLargestTimeNs / 2)
      events.database().fail_as_damaged("an event has an impossible time");
    builder.add(*row);
  };
  while (std::min(slices.next_start(), work.next_start()) != kForever && !builder.was_misled()) {
    slices.next_start() <= work.next_start() ? add_next(slices) : add_next(work);
    if (builder.is_full()) builder.advance({events.database(), steps});
  }
  builder.finish({events.database(), steps});
  return !builder.was_misled();
}

}  // namespace

void find_steps_in(const EventReader& events, Id process, CutOptions options, const Database& steps) {
  if (try_to_find_steps(events, process, options, steps)) return;
  delete_step_blocks(steps, process);
  options.expects_marks = true;
  try_to_find_steps(events, process, options, steps);
}

void rebuild_steps(const Trace& trace, const Database& writable) {
  delete_step_blocks(writable, kUnknown);
  for (const Id process : working_processes(trace.header())) find_steps_in(trace, process, {}, writable);
}

}  // namespace ridgeline
