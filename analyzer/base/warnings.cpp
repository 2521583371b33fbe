#include "analyzer/base/warnings.h"

#include <algorithm>
#include <array>

namespace ridgeline {
namespace {

// In the order of Anomaly.
constexpr auto kAnomalies = std::to_array<AnomalyInfo>({
    {"program_killed", Severity::loss, Origin::source,
     "A signal ended the program, so its last moments may be missing."},
    {"recording_interrupted", Severity::loss, Origin::source,
     "prof-run was stopped before it finished; this is what could be recovered."},
    {"spool_records_dropped", Severity::loss, Origin::source,
     "Events were dropped because the spool could not grow. Give --tmp-dir a local disk with more room."},
    {"size_limit_reached", Severity::loss, Origin::source,
     "Events were dropped at --max-size. Raise it, or record less with --delay and --duration."},
    {"spool_damaged", Severity::loss, Origin::source,
     "Spool files were damaged or missing. How many events were lost with them is unknown."},
    {"records_withheld", Severity::loss, Origin::source,
     "A process or the recording ended before the driver had handed over its last records."},
    {"cuda_not_recorded", Severity::loss, Origin::source, "A process used CUDA but could not be recorded."},
    {"cupti_records_dropped", Severity::loss, Origin::source, "CUPTI dropped records of GPU work."},
    {"cupti_failed", Severity::loss, Origin::source, "CUPTI reported an error; GPU work after it may be missing."},
    {"collector_errors", Severity::loss, Origin::source, "The collector could not record some calls."},
    {"launches_without_work", Severity::loss, Origin::sweep,
     "Launches have no record of their GPU work. The profiler lost it, or the program or the "
     "recording ended before it ran."},
    {"untimed_work", Severity::loss, Origin::sweep,
     "GPU work came without times. It counts as calls, and stays out of every duration."},
    {"work_without_launch", Severity::note, Origin::sweep,
     "GPU work has no launch call in the trace. It counts in totals, but not in launch overhead or ranges."},
    {"unfinished_slices", Severity::note, Origin::sweep,
     "Ranges or calls had not ended when recording did. They stay out of host times."},
    {"unmatched_ends", Severity::note, Origin::source, "Ends of ranges that never began were ignored."},
    {"too_many_open_slices", Severity::loss, Origin::source,
     "Over 4096 ranges were open at once on one track; the oldest were stored as unfinished."},
    {"failed_calls", Severity::note, Origin::sweep, "API calls returned an error."},
    {"failed_commands", Severity::note, Origin::sweep, "OpenCL commands failed on the device and are not counted."},
    {"opencl_extension_commands", Severity::note, Origin::source,
     "The program looked up OpenCL extension commands, which bypass layers. Any that it ran are missing."},
    {"capture_gaps", Severity::note, Origin::source,
     "Recording paused between capture ranges or profiling cycles, so the GPU's idle time is unknown."},
    {"processes_left_running", Severity::note, Origin::source,
     "Processes started by the program were still running when recording ended."},
    {"text_truncated", Severity::note, Origin::source, "Names longer than 32 KiB were cut."},
    {"damaged_events", Severity::loss, Origin::source,
     "Events that were unreadable, or had no usable time or owner, were skipped."},
    {"graphs_without_nodes", Severity::loss, Origin::source,
     "CUDA graphs were traced whole, so their work is missing and looks like idle time. Record with `nsys profile "
     "--cuda-graph-trace=node`."},
    {"file_cut_short", Severity::loss, Origin::source, "The file is cut short; the events before the cut were read."},
    {"mended_events", Severity::note, Origin::source, "Events were not valid JSON, and were mended."},
    {"events_not_imported", Severity::note, Origin::source,
     "Events that are not on a timeline, such as object snapshots and memory dumps, were left out."},
    {"files_skipped", Severity::loss, Origin::source,
     "Files that are named like traces could not be read, so ranks may be missing. Give one to prof-analyze to see "
     "why:"},
    {"repeated_inputs", Severity::note, Origin::source,
     "Files start at the same instant, or cover the same time of one rank. If they hold the same events, those count "
     "twice; remove one:"},
    {"operators_not_recorded", Severity::loss, Origin::source,
     "A process loaded PyTorch, but its operators could not be recorded. --no-ops silences this."},
    {"operator_inputs_dropped", Severity::note, Origin::source,
     "Operators with lists of thousands of tensors are recorded without their inputs."},
    {"gave_way_to_profiler", Severity::loss, Origin::source,
     "The program started torch.profiler, which took over the GPU's records. That process's later kernels, copies and "
     "CUDA calls are missing; its operators are not."},
    {"counters_unavailable", Severity::note, Origin::source,
     "The GPU's counters could not measure everything; the rest was recorded."},
    {"counter_samples_dropped", Severity::note, Origin::source,
     "Counter samples came faster than they could be decoded. Kernels in the gaps are not measured, and later samples "
     "are further apart. A longer --counter-interval avoids this."},
    {"memory_not_recorded", Severity::loss, Origin::source, "--memory did not hear from a process's PyTorch."},
    {"out_of_memory", Severity::note, Origin::sweep,
     "PyTorch ran out of memory. `prof-analyze memory` shows what held it."},
    {"sources_dropped", Severity::note, Origin::source,
     "Operators were called from so many places that later ones have no source line. Record less, or drop --stacks."},
    {"disk_full", Severity::loss, Origin::source,
     "Events were dropped because the trace's disk, quota or file size limit had no more room. Give -o another place, "
     "or record less with --delay and --duration."},
    {"nested_recording", Severity::loss, Origin::source,
     "The program started another prof-run. What ran under that one is in its trace, not in this one."},
    {"processes_not_recorded", Severity::loss, Origin::source,
     "The program started processes that could not be recorded."},
    {"graphs_launched_from_device", Severity::loss, Origin::source,
     "The program can launch work from the GPU itself. CUPTI does not report that work, so it is missing and looks "
     "like idle time."},
    {"unknown_device_events", Severity::loss, Origin::source,
     "The file has events on a device that Ridgeline does not understand. They do not count as GPU work."},
    {"ranks_missing", Severity::note, Origin::source,
     "Some of the job's ranks have no trace here, and the others may be waiting for one of those."},
    {"profiler_lost_events", Severity::loss, Origin::source,
     "The profiler that wrote the file says that it lost events, so the GPU may look more idle than it was."},
});
static_assert(kAnomalies.size() == kAnomalyCount);

}  // namespace

const AnomalyInfo& info(Anomaly anomaly) { return kAnomalies.at(static_cast<size_t>(anomaly)); }

const AnomalyInfo* info_of_code(std::string_view code) {
  const auto* found = std::ranges::find(kAnomalies, code, &AnomalyInfo::code);
  return found != kAnomalies.end() ? found : nullptr;
}

}  // namespace ridgeline
