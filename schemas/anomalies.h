// Every loss or oddity that a trace can hold. The order is part of the spool's layout.
// The public code and the wording of each are in analyzer/base/warnings.cpp.
#pragma once

#include <cstddef>

namespace ridgeline {

enum class Anomaly {
  program_killed,
  recording_interrupted,
  spool_records_dropped,
  size_limit_reached,
  spool_damaged,
  records_withheld,
  cuda_not_recorded,
  cupti_records_dropped,
  cupti_failed,
  collector_errors,
  launches_without_work,
  untimed_work,
  work_without_launch,
  unfinished_slices,
  unmatched_ends,
  too_many_open_slices,
  failed_calls,
  failed_commands,
  opencl_extension_commands,
  capture_gaps,
  processes_left_running,
  text_truncated,
  damaged_events,
  graphs_without_nodes,
  file_cut_short,
  mended_events,
  events_not_imported,
  files_skipped,
  repeated_inputs,
  operators_not_recorded,
  operator_inputs_dropped,
  gave_way_to_profiler,
  counters_unavailable,
  counter_samples_dropped,
  memory_not_recorded,
  out_of_memory,
  sources_dropped,
  disk_full,
  nested_recording,
  processes_not_recorded,
  graphs_launched_from_device,
  unknown_device_events,
  ranks_missing,
  profiler_lost_events,
};
inline constexpr size_t kAnomalyCount = static_cast<size_t>(Anomaly::profiler_lost_events) + 1;

// Once it has happened, it holds for every later window of the program too.
constexpr bool lasts(Anomaly anomaly) {
  using enum Anomaly;
  return anomaly == cuda_not_recorded || anomaly == cupti_failed || anomaly == opencl_extension_commands ||
         anomaly == operators_not_recorded || anomaly == gave_way_to_profiler || anomaly == memory_not_recorded ||
         anomaly == processes_not_recorded || anomaly == graphs_launched_from_device;
}

}  // namespace ridgeline
