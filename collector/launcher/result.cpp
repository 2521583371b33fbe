#include "collector/launcher/result.h"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <sstream>

#include "analyzer/analysis/ranks/rank_result.h"
#include "analyzer/base/error.h"
#include "analyzer/base/text.h"
#include "analyzer/base/warnings.h"
#include "analyzer/reports/registry.h"
#include "analyzer/sources/cache.h"
#include "analyzer/table/for_people.h"
#include "analyzer/table/render.h"
#include "collector/launcher/environment.h"
#include "collector/launcher/job.h"
#include "collector/launcher/opencl_loader.h"
#include "collector/launcher/output_name.h"
#include "schemas/spool.h"

namespace ridgeline::launcher {
namespace {

Report brief_report(const char* name, const Trace& trace, const ReportArguments& arguments = {}) {
  return run_report(report_named(name),
                    {.traces = {{.open = &trace}}, .arguments = arguments, .audience = Audience::terminal});
}

std::string why_no_work(const Options& options, const Header& header, const Outcome& outcome) {
  if (header.count_of(Anomaly::cuda_not_recorded) > 0) return "CUDA could not be recorded; the reason is below.";
  const auto is_lost_work = [](const Warning& warning) {
    return warning.is_loss && warning.code != info(Anomaly::program_killed).code;
  };
  if (std::ranges::any_of(header.warnings, is_lost_work)) return "Events are missing; the reason is below.";
  if (header.count_of(Anomaly::failed_calls) > 0) return "Some of the program's calls failed; see below.";
  if (value_or(header.exit_status, 0) != 0 && outcome.window_opened) {
    return fmt::format("The program failed, with status {}, before it ran any.", header.exit_status);
  }
  if (options.steps > 0 && !outcome.capture_range_opened) {
    return options.step_range.empty()
               ? "The program ended before --steps had found steady steps. It counts ranges, an optimiser's steps or "
                 "GPU work, for a second or two. Name a range with --step, or record without --steps."
               : "The program ended before --steps had found steady ranges of the name that --step gives. Check that "
                 "name, or record without --steps.";
  }
  if (!outcome.window_opened && !options.paused)
    return "The program ended before --delay had passed. Use a shorter one.";
  if (options.capture_range && !outcome.capture_range_opened) {
    return "The program did not call cudaProfilerStart. Add that call (torch.cuda.profiler.start() in PyTorch), or "
           "drop --capture-range.";
  }
  if (options.delay_ns > 0 || options.paused || outcome.program_runs_on || options.capture_range) {
    return "The program ran none while recording was on. Record a longer or different part of it.";
  }
  if ((outcome.loaded_collectors & (spool::kCudaCollector | spool::kOpenClCollector)) != 0) {
    return fmt::format(
        "The program initialised {} but ran no kernel or copy. If it should have, check that it found a "
        "device: `prof-run --check` lists them.",
        (outcome.loaded_collectors & spool::kCudaCollector) != 0 ? "CUDA" : "OpenCL");
  }
  std::string text = "No process initialised CUDA or OpenCL. ";
  if (!options.no_operators && (outcome.loaded_collectors & spool::kTorchCollector) == 0 &&
      header.command.find("python") != std::string::npos) {
    text += "Nor was PyTorch seen, which needs PYTHONPATH kept as prof-run sets it, and no -E, -I or -S. ";
  }
  const OpenClLoaders loaders = find_opencl_loaders();
  if (collector_path("cuda").empty()) text += "This build has no CUDA collector; run scripts/setup.sh and rebuild. ";
  if (!loaders.usual.empty() && loaders.with_layers.empty()) {
    text += "This machine's libOpenCL ignores layers; install ocl-icd-libopencl1 to record OpenCL. ";
  }
  return text +
         "If the program does use the GPU, it may have cleared its environment or started a container: run "
         "prof-run inside that. `prof-run --check` shows what can be recorded here.";
}

// Returns the report that has most to add; empty if none has anything.
std::string fit_to_what_was_recorded(const Options& options, const Outcome& outcome, const Trace& trace,
                                     Report& report) {
  const Header& header = trace.header();
  if (!report.table.rows.empty()) {
    if (options.counters || options.inspect || options.calibrate || !options.work.empty()) return "roofline";
    const Findings* findings = report.block<Findings>();
    return findings != nullptr && !findings->entries.empty() ? "advice" : header.has_operators() ? "ops" : "kernels";
  }
  // PyTorch on the CPU needs no explanation, unless the GPU was in use and recording it failed.
  if (header.has_operators() && header.count_of(Anomaly::cuda_not_recorded) == 0) return "ops";
  Conclusion* conclusion = report.block<Conclusion>();
  if (conclusion != nullptr && trace.lanes_of<WorkRow>().empty() &&
      header.count_of(Anomaly::launches_without_work) == 0) {
    conclusion->sentence = "No GPU work was recorded. " + why_no_work(options, header, outcome);
  }
  if (header.has_operators()) return "ops";
  const auto holds_ranges = [](const Lane& lane, const Track&) {
    return (lane.slice_kinds & bit(SliceKind::range)) != 0;
  };
  if (trace.lanes_where(holds_ranges).empty()) return trace.lanes_of<SliceRow>().empty() ? "" : "api";
  report.table = brief_report("ranges", trace, {{"--limit", std::to_string(report_named("summary").brief_rows)}}).table;
  return "ranges";
}

}  // namespace

void print_result(const Options& options, const fs::path& trace_path, const Outcome& outcome) {
  const std::optional<JobPlace> place = place_in_job();
  if (!options.quiet && (!place || place->rank == 0)) {
    // Whole, so that it does not interleave with a program that runs on.
    std::cerr << result_in_words(options, trace_path, outcome, terminal_width(STDERR_FILENO));
    return;
  }
  const Trace trace(trace_path);
  const std::string speaker = place ? fmt::format("prof-run, rank {}: ", place->rank) : "prof-run: ";
  for (const Warning& warning : trace.header().warnings) {
    if (warning.is_loss) std::cerr << speaker + for_people(warning) + '\n';
  }
}

std::string result_in_words(const Options& options, const fs::path& trace_path, const Outcome& outcome, size_t width) {
  const std::string name = printable(shell_quoted(trace_path.string()));
  const std::string saved = fmt::format("\nSaved {} ({}).", name, format_bytes(fs::file_size(trace_path)));
  std::unique_ptr<Trace> opened;
  try {
    // One that had no room for its second sweep gets it in the cache.
    opened = open_any_trace(trace_path, [](std::string_view, double) {});
  } catch (const Error& error) {
    return fmt::format("{} It has no summary yet: {}\n", saved, printable(error.what()));
  }
  const Trace& trace = *opened;
  const std::optional<JobPlace> place = place_in_job();
  Report report = brief_report("summary", trace);
  std::string next = fit_to_what_was_recorded(options, outcome, trace, report);
  if (has_several_ranks(trace)) {
    Report ranks = brief_report("ranks", trace);
    const Conclusion* waits = ranks.block<Conclusion>();
    Notes* context = report.notes(Notes::Role::context);
    if (waits != nullptr && context != nullptr && !waits->sentence.empty()) context->lines.push_back(waits->sentence);
    next = "ranks";
  }
  if (options.memory && !trace.lanes_of<MemoryRow>().empty()) next = "memory";
  std::ostringstream text;
  text << '\n';
  render(report, Format::text, width, text, text);
  text << saved;
  if (place) {
    text << fmt::format(" That is rank {} of {}. Next: prof-analyze ranks {}", place->rank, place->ranks,
                        printable(names_of_all_ranks(options, trace_path)));
  } else if (!next.empty()) {
    text << fmt::format(" Next: prof-analyze {} {}", next, name);
  }
  return text.str() + '\n';
}

}  // namespace ridgeline::launcher
