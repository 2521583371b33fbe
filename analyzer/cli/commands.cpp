#include "analyzer/cli/commands.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "analyzer/analysis/ranks/job_results.h"
#include "analyzer/base/error.h"
#include "analyzer/base/outputs.h"
#include "analyzer/base/text.h"
#include "analyzer/cli/terminal_progress.h"
#include "analyzer/export/chrome.h"
#include "analyzer/export/folded.h"
#include "analyzer/export/html/blocks.h"
#include "analyzer/export/html/page.h"
#include "analyzer/export/svg.h"
#include "analyzer/reports/options.h"
#include "analyzer/reports/registry.h"
#include "analyzer/reports/sql/sql.h"
#include "analyzer/sources/cache.h"
#include "analyzer/sources/common/foreign_table.h"
#include "analyzer/sources/folder.h"
#include "analyzer/sources/import.h"
#include "analyzer/sources/replaceable.h"
#include "analyzer/sources/spool/recovery.h"
#include "analyzer/table/for_people.h"

namespace ridgeline::cli {
namespace {

// Text is laid out whole, so a query that forgot its LIMIT stops here.
constexpr size_t kSqlTextRows = 1000;

std::unique_ptr<Trace> open_with_progress(const fs::path& path) {
  TerminalProgress progress;
  return open_any_trace(path, std::ref(progress));
}

void warn(const Trace& trace) {
  for (const Warning& warning : trace.header().warnings) {
    std::cerr << wrapped(for_people(warning), terminal_width(STDERR_FILENO)) << '\n';
  }
}

// In the current folder, and without any ending of compression.
fs::path plain_name_of(const fs::path& trace) {
  const fs::path name = fs::canonical(trace).filename();
  return name.extension() == ".gz" || name.extension() == ".zst" ? name.stem() : name;
}

fs::path default_export_name(const fs::path& trace) {
  fs::path name = plain_name_of(trace);
  return name.replace_extension(name.extension() == ".json" ? ".export.json.gz" : ".json.gz");
}

bool is_for_people(const Options& options) {
  return options.format == Format::text || options.format == Format::markdown;
}

void print(const Report& report, const Options& options) {
  if (options.is_html) {
    std::cout << html_fragment_of(report);
  } else {
    render(report, options.format, terminal_width(STDOUT_FILENO, report.width_without_terminal), std::cout, std::cerr);
  }
}

std::string size_of(const fs::path& file) { return format_bytes(fs::file_size(file)); }

void export_stacks(const Options& options, const Trace& trace) {
  if (options.arguments.contains("--range"))
    throw Error("folded stacks are of steps, so use --step in place of --range.");
  const std::vector<fs::path> inputs = list_inputs({options.inputs[0]}).files;
  require_safe_output(options.output, OutputKind::folded_stacks, options.force, inputs);
  const Selection selection(trace, filter_of(options.arguments));
  const std::optional<ProcessSteps> run = steps_of_main_process(selection, step_options_of(options.arguments));
  const std::string text = run ? folded_text_of(time_stacks_of(*run)) : "";
  if (text.empty())
    throw Error("the selection has neither GPU time nor idle time. Select more, or export a .json file.");
  write_output(options.output, inputs, text);
  warn(trace);
  std::cerr << fmt::format("Saved {} ({}). Open it at https://speedscope.app or with flamegraph.pl.\n",
                           printable(options.output), counted(std::ranges::count(text, '\n'), "stack"));
}

void save_chart(const Options& options, const Report& report) {
  const auto& figure = dynamic_cast<const RooflineFigure&>(*report.figure);
  if (figure.charts.empty())
    throw Error(
        "there is nothing to draw: a point needs both FLOPs and bytes. Without --svg, the report says how to supply "
        "them.");
  require_safe_output(options.svg, OutputKind::chart, true, {options.inputs[0]});
  write_output(options.svg, list_inputs({options.inputs[0]}).files, svg_of(figure.charts));
  std::cerr << "Saved " << printable(options.svg) << ".\n";
}

Report run_with_progress(const ReportKind& kind, const Options& options) {
  TerminalProgress progress;
  ReportRequest request{.arguments = options.arguments,
                        .declared = read_declarations(options.work),
                        .files = files_of_any_format(),
                        .progress = std::ref(progress),
                        .audience = is_for_people(options) ? Audience::terminal : Audience::program,
                        .wants_figure = !options.svg.empty() || options.is_html};
  // A table in HTML scrolls, and a chart needs more than the first few rows.
  if (options.is_html && kind.name != std::string_view("summary"))
    request.arguments.try_emplace("--limit", std::to_string(kMostRowsInHtml));
  for (const std::string& input : options.inputs) request.traces.push_back({input});
  return run_report(kind, request);
}

}  // namespace

bool print_report(const ReportKind& kind, const Options& options) {
  if (!options.svg.empty() && fs::path(options.svg).extension() != ".svg")
    throw Error("--svg needs a file's name that ends in .svg.");
  const Report report = run_with_progress(kind, options);
  if (!options.svg.empty()) save_chart(options, report);
  print(report, options);
  if (!report.failed_gate.empty()) std::cerr << "prof-analyze: " << report.failed_gate << '\n';
  return report.failed_gate.empty();
}

void save_rank_results(const Options& options) {
  if (!options.output.ends_with(kEndingOfSavedRanks)) throw Error("-o must end in {}.", kEndingOfSavedRanks);
  const std::vector<fs::path> paths(options.inputs.begin(), options.inputs.end());
  require_safe_output(options.output, OutputKind::rank_results, options.force, paths);
  const TimeRange time = filter_of(options.arguments).time;
  const Inputs inputs = list_inputs(paths);
  TerminalProgress progress;
  const RankResults results = rank_results(inputs, files_of_any_format(), time,
                                           step_options_of(options.arguments).reads_all, std::ref(progress));
  write_output(options.output, inputs.files, json_of(results));
}

void print_sql(const Options& options) {
  const size_t limit = row_filter_of(options.arguments, is_for_people(options) ? kSqlTextRows : 0).limit;
  std::unique_ptr<Trace> trace = open_with_progress(options.inputs[0]);
  std::optional<SqlQuery> query(std::in_place, *trace, options.query);
  // Rows that are printed cannot be taken back, so a query on a damaged conversion goes on after them in a new one.
  const auto row_after = [&](size_t rows_taken) {
    try {
      return query->next();
    } catch (const DamagedTrace&) {
      if (!discard_reused_conversions()) throw;
    }
    query.reset();
    trace = open_with_progress(options.inputs[0]);
    query.emplace(*trace, options.query);
    while (rows_taken-- > 0) query->next();
    return query->next();
  };

  // Returns whether it stopped at the limit with more to come.
  const auto for_each_row = [&](const std::function<void(Row)>& take) {
    for (size_t count = 0; std::optional<Row> row = row_after(count); ++count) {
      if (count == limit && limit != 0) return true;
      take(std::move(*row));
    }
    return false;
  };
  if (options.format == Format::json || options.format == Format::csv) {
    RowStream stream(query->columns(), options.format, std::cout);
    for_each_row([&](const Row& row) { stream.write(row); });
    return stream.finish(std::nullopt, trace->header().warnings, std::cerr);
  }
  Report report{.table = {query->columns()}, .if_empty = "No rows.", .warnings = trace->header().warnings};
  if (for_each_row([&](Row row) { report.table.rows.push_back(std::move(row)); })) {
    report.blocks.emplace_back(footing({"There are more rows; --limit 0 shows all."}));
  }
  print(report, options);
}

void write_page(const Options& options) {
  if (!options.output.empty() && fs::path(options.output).extension() != ".html") throw Error("-o must end in .html.");
  ReportRequest request{.declared = read_declarations(options.work), .files = files_of_any_format()};
  std::vector<std::unique_ptr<Trace>> traces;
  for (const std::string& input : options.inputs)
    request.traces.push_back({input, traces.emplace_back(open_with_progress(input)).get()});
  const fs::path output = !options.output.empty() ? fs::path(options.output)
                                                  : plain_name_of(options.inputs.back()).replace_extension(".html");
  const std::vector<fs::path> inputs = list_inputs({options.inputs.begin(), options.inputs.end()}).files;
  require_safe_output(output, OutputKind::page, options.force, inputs);
  write_output(output, inputs, html_page_of(request));
  for (const std::unique_ptr<Trace>& trace : traces) warn(*trace);
  std::cerr << fmt::format("Saved {} ({}). Open it in a browser.\n", printable(output.string()), size_of(output));
}

void export_trace(const Options& options) {
  const TimeRange time = filter_of(options.arguments).time;
  const std::unique_ptr<Trace> opened = open_with_progress(options.inputs[0]);
  const Trace& trace = *opened;
  const fs::path output = !options.output.empty() ? fs::path(options.output) : default_export_name(options.inputs[0]);
  std::error_code ignored;
  if (fs::equivalent(output, options.inputs[0], ignored))
    throw Error("-o names the trace itself. Give it another name.");
  if (output.extension() == ".folded") return export_stacks(options, trace);
  if (output.extension() != ".json" && output.extension() != ".gz") {
    throw Error(
        "-o must end in .json or .json.gz for a Chrome trace, or in .folded for a flame graph. For tables, use a "
        "report's --format.");
  }
  require_safe_output(output, OutputKind::chrome_trace, options.force, list_inputs({options.inputs[0]}).files);
  const int64_t events = export_chrome(
      Selection(trace, filter_with_steps(trace, options.arguments, filter_of(options.arguments, time), false)), output);
  warn(trace);
  std::cerr << fmt::format("Saved {} ({}, {}). Open it at https://ui.perfetto.dev\n", printable(output.string()),
                           counted(events, "event"), size_of(output));
}

void import_trace(const Options& options) {
  fs::path output = options.output;
  const bool is_partial = options.inputs.size() == 1 && options.inputs[0].ends_with(".partial");
  if (output.empty() && is_partial) output = fs::path(options.inputs[0]).replace_extension();
  if (output.empty()) throw Error("import needs -o FILE, unless its input ends in .partial.");
  if (is_partial) {
    require_safe_output(output, OutputKind::trace, options.force);
    recover(options.inputs[0], output);
  } else {
    const Inputs inputs = list_inputs({options.inputs.begin(), options.inputs.end()});
    std::error_code ignored;
    const auto holds_output = [&](const fs::path& input) {
      return fs::equivalent(input, output, ignored) ||
             fs::equivalent(input, fs::absolute(output).parent_path(), ignored);
    };
    if (std::ranges::any_of(options.inputs, holds_output)) {
      throw Error("-o names one of the inputs, or lies in a folder that is one. Give it another name or place.");
    }
    require_safe_output(output, OutputKind::trace, options.force, inputs.files);
    TerminalProgress progress;
    import_files(inputs, output, std::ref(progress));
  }
  warn(Trace(output));
  std::cerr << fmt::format("Saved {} ({}). Next: prof-analyze {}\n", printable(output.string()), size_of(output),
                           printable(shell_quoted(output.string())));
}

}  // namespace ridgeline::cli
