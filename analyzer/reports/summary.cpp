// The `summary` report: the conclusion first, on one screen.
#include <fmt/ranges.h>

#include <numeric>

#include "analyzer/analysis/kernels/kernel_lines.h"
#include "analyzer/analysis/summary/overview.h"
#include "analyzer/analysis/waiting/host_samples.h"
#include "analyzer/base/text.h"
#include "analyzer/reports/advice/phrases.h"
#include "analyzer/reports/advice/rulebook.h"
#include "analyzer/reports/kernel_columns.h"
#include "analyzer/reports/ops/views.h"
#include "analyzer/reports/step_columns.h"
#include "analyzer/reports/summary/step_work.h"
#include "analyzer/reports/words/device_words.h"
#include "analyzer/reports/words/idle_words.h"
#include "analyzer/reports/words/inspection_words.h"
#include "analyzer/reports/words/memory_words.h"
#include "analyzer/reports/words/roofline_words.h"
#include "analyzer/reports/words/step_words.h"
#include "analyzer/table/render.h"

namespace ridgeline {
namespace {

constexpr size_t kLongestCommand = 60;
constexpr size_t kMostFindings = 3;
constexpr size_t kSummaryRows = 8;

std::string headline(const Header& header) {
  std::string command = header.command.empty() ? "Imported trace (" + header.source + ")" : header.command;
  if (command.size() > kLongestCommand) command = valid_utf8(command.substr(0, kLongestCommand - 3)) + "...";
  std::vector<std::string> facts;
  if (known(header.exit_status)) facts.push_back(fmt::format("exit {}", header.exit_status));
  facts.push_back(format_duration(value_or(minus(header.end_ns, header.start_ns), 0)));
  if (header.start_ns > 0) facts.back() += " recorded from " + format_duration(header.start_ns) + " on";
  std::map<std::string, int> models;
  for (const Device& device : header.devices) ++models[device.name.empty() ? "GPU" : device.name];
  for (const auto& [name, count] : models) facts.push_back(fmt::format("{} x {}", count, name));
  if (const size_t processes = processes_of_program(header); processes > 1)
    facts.push_back(fmt::format("{} processes", processes));
  return fmt::format("{}: {}. Trace {}.", command, fmt::join(facts, ", "),
                     header.complete() ? "complete" : "INCOMPLETE");
}

std::string how_busy(const Overview& overview, size_t devices) {
  const char* subject = devices > 1 ? "Together, the devices were" : "The device was";
  if (!known(overview.idle_ns) || overview.span_ns == 0) {
    return fmt::format("{} busy for {}.", subject, format_duration(overview.busy_ns));
  }
  return fmt::format("{} busy for {}: {} of the {} from first work to last{}.", subject,
                     format_duration(overview.busy_ns), format_share(overview.busy_ns, overview.span_ns),
                     format_duration(overview.span_ns), devices > 1 ? ", summed over them" : "");
}

std::string about_kernels(const WorkTotals& kernels) {
  std::string text = counted(kernels.calls, "kernel");
  // The median, because a kernel's first launch also loads it.
  if (const auto launch_ns = kernels.launch.median())
    text += ", typically " + format_duration(*launch_ns) + " to launch";
  return text;
}

// Describes the kind of copy that took longest.
std::string about_copies(const Overview& overview) {
  const CopyGroup& longest = overview.copy_groups.at(0);
  const WorkTotals& totals = longest.totals;
  std::string text = counted(overview.memcpys.calls, "copy", "copies");
  if (totals.sized_calls == 0) return text;
  return text + (overview.copy_groups.size() > 1 ? "; most time: " : ", ") +
         copy_in_words(longest.direction, longest.memory, static_cast<double>(totals.bytes), totals.rated_bytes,
                       totals.rated_ns);
}

Bars bars_of_run(const Overview& overview, const Roofline& roofline, const Filter& filter) {
  Bars block;
  std::vector<Bars::Bar>& bars = block.bars;
  const TimeByBound by_bound = roofline.totals.by_bound;
  if (overview.kernels.calls > 0)
    bars.push_back({"kernels",
                    overview.kernels.duration.sum,
                    about_kernels(overview.kernels),
                    split_by_bound(roofline),
                    {by_bound.begin(), by_bound.end()}});
  if (overview.memcpys.calls > 0) {
    bars.push_back({.label = "copies",
                    .ns = overview.memcpys.duration.sum,
                    .detail = about_copies(overview),
                    .account = static_cast<size_t>(Account::copy)});
  }
  if (overview.memsets.calls > 0)
    bars.push_back({"memsets", overview.memsets.duration.sum, counted(overview.memsets.calls, "memset")});
  double parts_ns = 0;
  for (const Bars::Bar& bar : bars) parts_ns += static_cast<double>(bar.ns);
  if (known(overview.idle_ns))
    bars.push_back({.label = "idle", .ns = overview.idle_ns, .account = static_cast<size_t>(Account::idle)});
  if (parts_ns > 1.01 * static_cast<double>(overview.busy_ns)) {
    block.note = std::string("These add up to more than busy time, because they overlap") +
                 (filter.time.to != kForever ? " or run past the selected time." : ".");
  }
  return block;
}

Notes what_was_selected(const Selection& selection) {
  const Filter& filter = selection.filter();
  Notes notes{Notes::Role::context, {headline(selection.trace().header())}};
  if (filter.range || !filter.time.is_everything())
    notes.lines.push_back("Selected: " + format_duration(selection.wall_ns()) +
                          (filter.range ? " inside '" + *filter.range + "'." : "."));
  return notes;
}

Table summary_totals(const Header& header, const Overview& all, const Roofline& roofline) {
  return table_of_one_row([&](RowBuilder row) {
    row.add("source", header.source)
        .add("complete", header.complete())
        .add("command", text_or_unknown(header.command))
        .add("exit_status", value_of(header.exit_status))
        .add("devices", std::ssize(header.devices))
        .add("wall_ns", all.wall_ns)
        .add("kernels", all.kernels.calls)
        .add("kernel_ns", all.kernels.duration.sum)
        .add("memcpys", all.memcpys.calls)
        .add("memcpy_bytes", value_of(all.memcpy_bytes))
        .add("memcpy_ns", all.memcpys.duration.sum)
        .add("memsets", all.memsets.calls)
        .add("memset_ns", all.memsets.duration.sum)
        .add("gpu_span_ns", all.span_ns)
        .add("gpu_busy_ns", all.busy_ns)
        .add("gpu_idle_ns", value_of(all.idle_ns));
    add_time_by_bound(row, roofline);
  });
}

Table longest_kernels(const Selection& selection, const Overview& overview, const RowFilter& filter) {
  const KernelLines lines(selection);
  return table_of(overview.kernel_groups, filter, [&](RowBuilder row, const KernelGroup& group) {
    const Distribution& times = group.totals.duration;
    add_kernel_identity(row, group);
    row.add("total_ns", value_of(times.known_sum()), Unit::ns, "Total")
        .add("share", times.count > 0 ? ratio(times.sum, overview.kernels.duration.sum) : Value(), Unit::fraction,
             "Share")
        .add("mean_ns", value_of(times.mean()), Unit::ns, "Mean");
    add_line(row, lines.costliest(group), Shown::unless_cramped);
  });
}

// The blocks that depend on whether the run has steps.
struct SummaryLead {
  Conclusion conclusion;
  Bars bars;
  Findings findings;
  Table operators;
  Advice advice;
  Utilisations utilisations;
};

SummaryLead lead_of_run(const Selection& selection, const Overview& overview, const Roofline& roofline) {
  const Header& header = selection.trace().header();
  if (!overview.has_work())
    return {
        {header.complete() ? "There is no GPU work here." : "No GPU work is known here, but the trace is incomplete."}};
  return {{how_busy(overview, header.devices.size())}, bars_of_run(overview, roofline, selection.filter())};
}

// A run without repetition keeps its exact totals, and gains only the findings.
void lead_with_steps(const ProcessSteps& run, const Roofline& roofline, SummaryLead& lead) {
  const StepGroup& steady = *run.main();
  if (run.repeats() && steady.launches > 0) {
    const StepWork work = work_of_steps(run, steady, roofline);
    const Utilisations utilisations = utilisations_of(run, roofline, &work);
    lead = {conclusion_of_steps(run, steady, utilisations), bars_of_step(steady, work)};
    lead.utilisations = utilisations;
    if (has_host_samples(run.trace().header()) && 10 * steady.ledger[Account::idle] > steady.ledger.span_ns() &&
        !lead.bars.bars.empty()) {
      Bars::Bar& idle = lead.bars.bars.back();
      idle.functions = functions_in_words(idle_time_of(run), idle.ns_by_cause);
    }
    lead.bars.note = other_kinds_in_words(run.totals(), utilisations);
    if (run.trace().header().has_operators()) lead.operators = operators_per_step(run.trace(), work);
  } else if (run.repeats() && !known(steady.last.device)) {
    Conclusion steps = conclusion_of_steps(run, steady);
    steps.basis.push_back(other_kinds_in_words(run.totals()));
    std::erase(steps.basis, "");
    steps.basis.insert(steps.basis.begin(), steps.sentence);
    lead.conclusion.basis = steps.basis;
  }
  if (steady.launches > 0) lead.advice = advice_of(run, roofline);
  std::vector<size_t> best(std::min(lead.advice.findings.size(), kMostFindings));
  std::iota(best.begin(), best.end(), 0);
  lead.findings = findings_block(run, lead.advice.findings, best);
}

Sections sections_of(const ProcessSteps* run, const std::optional<MemoryGrowth>& growth, const SummaryLead& lead) {
  const Advice& advice = lead.advice;
  const StepGroup* main = run != nullptr ? run->main() : nullptr;
  return {
      {"step", as_json_object(totals_of_steps(run, growth, lead.utilisations, advice.is_sampled))},
      {"ledger", main != nullptr ? as_json_object(ledger_of(*main)) : "null"},
      {"advice", as_json_array(findings_table(advice.findings, main != nullptr ? main->unrecorded_mean_ns() : 0, {}))}};
}

Notes basis_of_bounds(const Trace& trace, const Roofline& roofline) {
  std::vector<std::string> lines = roofs_in_words(trace.header(), roofline);
  if (std::string hint = hint_to_inspect(trace, roofline); !hint.empty()) lines.insert(lines.begin(), std::move(hint));
  if (const std::vector<std::string> coverage = coverage_in_words(roofline); !coverage.empty())
    lines.insert(lines.begin(), coverage[0]);
  return footing(lines);
}

Report make_summary(ReportContext& context) {
  const Selection selection = context.selection();
  const Header& header = selection.trace().header();
  const Overview overview = overview_of(selection);
  const Roofline roofline = roofline_of(selection, context.request.declared);
  SummaryLead lead = lead_of_run(selection, overview, roofline);
  Notes memory{Notes::Role::remark};
  // A range is not made of whole steps, and memory is selected by time alone.
  const Selection unnarrowed(selection.trace(), {context.filter().time});
  const std::optional<ProcessSteps> run =
      selection.filter().range ? std::nullopt : steps_of_main_process(unnarrowed, context.steps);
  const std::optional<MemoryGrowth> growth = run ? growth_of(*run) : std::nullopt;
  if (run && run->main() != nullptr) lead_with_steps(*run, roofline, lead);
  if (!selection.filter().range) memory.lines = {memory_in_brief(selection)};
  std::ranges::move(growth_in_words(selection.trace(), growth), std::back_inserter(memory.lines));
  std::erase(memory.lines, "");
  Report report{.table = longest_kernels(selection, overview, context.rows),
                .totals = summary_totals(header, overview, roofline),
                .blocks = {what_was_selected(selection), lead.conclusion, lead.bars, memory, lead.findings},
                .is_about_totals = true};
  report.sections = sections_of(run ? &*run : nullptr, growth, lead);
  // The viewer puts it beside the figures of one step.
  if (context.request.audience == Audience::viewer && run && run->repeats())
    report.table.columns.at(report.table.find("short_name").value()).title +=
        selection.filter().time.is_everything() ? ", whole run" : ", in total";
  if (!lead.operators.rows.empty()) {
    const bool asks_for_rows = context.has("--limit") || !context.rows.keeps_first_rows();
    report.blocks.insert(report.blocks.end(),
                         {TopRows{lead.operators}, Rows{!asks_for_rows}, basis_of_bounds(selection.trace(), roofline)});
    return report;
  }
  if (header.has_operators() && context.request.audience == Audience::terminal) {
    const OperatorTable operators = group_operators(selection, OperatorGrouping::shape);
    report.blocks.emplace_back(TopRows{operators_table(operators, OperatorGrouping::shape, {.limit = kSummaryRows})});
  }
  report.blocks.emplace_back(Rows{});
  return report;
}

}  // namespace

ReportKind summary_report() {
  return {.name = "summary",
          .title = "Summary",
          .help = "Where the GPU's time went (the default)",
          .make = make_summary,
          .options = joined({row_options(), event_options(), all_steps_option()}),
          .brief_rows = kSummaryRows};
}

}  // namespace ridgeline
