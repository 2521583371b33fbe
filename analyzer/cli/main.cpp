// prof-analyze: its command line.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "analyzer/base/error.h"
#include "analyzer/base/text.h"
#include "analyzer/base/unfinished_files.h"
#include "analyzer/cli/commands.h"
#include "analyzer/reports/options.h"
#include "analyzer/reports/registry.h"
#include "analyzer/sources/cache.h"

namespace ridgeline::cli {
namespace {

constexpr int kGateTripped = 1;
constexpr int kBadUsageOrInput = 2;

constexpr const char* kDescription =
    R"(Reports on a trace from prof-run, PyTorch, JAX, ONNX Runtime, or NVIDIA's or AMD's profilers.

  prof-analyze run.profdb                        where the GPU's time went
  prof-analyze advice run.profdb                 what to change first, and what it would save
  prof-analyze diff old.profdb new.profdb        whether it did
  prof-analyze ops run.profdb --by shape         each PyTorch operator with its input shapes
  prof-analyze ops run.profdb --by source        the same with the line of yours that called it
  prof-analyze memory run.profdb                 the peak, and the lines whose tensors made it
  prof-analyze kernels run.profdb --by config    each kernel with its grid and occupancy
  prof-analyze roofline run.profdb               what bounds each one, and how near it comes
  prof-analyze explain run.profdb 1              the longest kernel, in plain words
  prof-analyze launches run.profdb --format json launch overhead, for a program to read
  prof-analyze report run.profdb                 one HTML page, to look at or to send
  prof-analyze export run.profdb -o run.json.gz  a timeline for ui.perfetto.dev
)";

using Take = std::function<void(const std::string&)>;

CLI::Option* add_text(CLI::App& command, const std::string& flag, const std::string& help, const Take& take) {
  return command.add_option_function<std::string>(flag, take, help)->type_name("");
}

void add_choice(CLI::App& command, const char* flag, const char* help, std::vector<std::string> names,
                const Take& take) {
  std::ranges::sort(names);
  add_text(command, flag, help, take)->check(CLI::IsMember(names));
}

void add_options(CLI::App& command, const ReportOptions& declared, Options& options) {
  for (const ReportOption& option : declared) {
    const auto take = [&options, flag = option.flag](const std::string& value) { options.arguments[flag] = value; };
    std::vector<std::string> names;
    for (const ReportOption::Choice& choice : option.choices) names.emplace_back(choice.name);
    switch (option.kind) {
      case ReportOption::Kind::text:
        add_text(command, option.flag, option.help, take)->type_name(option.value_name)->required(option.is_required());
        if (option.may_repeat) command.get_option(option.flag)->join('\n');
        break;
      case ReportOption::Kind::toggle: command.add_flag_callback(option.flag, [take] { take({}); }, option.help); break;
      case ReportOption::Kind::choice: add_choice(command, option.flag, option.help, names, take); break;
    }
  }
  for (const ReportOption& option : declared) {
    for (const std::string& other : option.excludes) command.get_option(option.flag)->excludes(other);
  }
}

CLI::Option* add_input(CLI::App& command, const char* name, const char* help, Options& options) {
  return add_text(command, name, help, [&options](const std::string& path) { options.inputs.push_back(path); });
}

void add_trace(CLI::App& command, Options& options) {
  add_input(command, "TRACE", "A .profdb, another profiler's trace, or a folder with one for each rank", options)
      ->required();
}

void add_traces(CLI::App& command, ReportKind::Traces traces, Options& options) {
  switch (traces) {
    case ReportKind::Traces::one: add_trace(command, options); break;
    case ReportKind::Traces::before_and_after:
      add_input(command, "BEFORE", "A trace", options)->required();
      add_input(command, "AFTER", "Another; or give --before and --after", options);
      break;
    case ReportKind::Traces::many:
      command.add_option("TRACE", options.inputs, "Traces, folders of them, or results saved with -o")
          ->required()
          ->type_name("");
      break;
  }
}

void add_format(CLI::App& command, Options& options) {
  static const std::map<std::string, Format> kFormats{{"text", Format::text},
                                                      {"json", Format::json},
                                                      {"csv", Format::csv},
                                                      {"markdown", Format::markdown},
                                                      {"html", Format::text}};
  std::vector<std::string> names;
  for (const auto& [name, format] : kFormats) names.push_back(name);
  add_choice(command, "--format", "Default: text", names, [&options](const std::string& name) {
    options.format = kFormats.at(name);
    options.is_html = name == "html";
  });
}

void add_output(CLI::App& command, Options& options, const char* help) {
  command.add_option("-o,--output", options.output, help)->type_name("FILE");
  command.add_flag("-f,--force", options.force, "Replace the file if it exists");
}

void add_work(CLI::App& command, Options& options) {
  command
      .add_option("--work", options.work,
                  "Declare kernels' work: a JSON file, or 'saxpy: flops=2*threads; bytes=12*threads'")
      ->type_name("WORK")
      ->allow_extra_args(false);
}

void add_reports(CLI::App& app, Options& options, int& status) {
  for (const ReportKind& kind : report_kinds()) {
    CLI::App& command = *app.add_subcommand(kind.name, kind.help);
    add_traces(command, kind.traces, options);
    add_format(command, options);
    add_options(command, kind.options, options);
    if (kind.takes_work) add_work(command, options);
    command.callback([&kind, &options, &status] {
      if (!options.output.empty()) return save_rank_results(options);
      status = print_report(kind, options) ? 0 : kGateTripped;
    });
  }
  // Writing files is the command line's business, so these are no options of the reports themselves.
  app.get_subcommand("roofline")->add_option("--svg", options.svg, "Also draw the chart")->type_name("FILE");
  add_output(*app.get_subcommand("ranks"), options, "Save the results as FILE.ranks.json, to merge with others");
}

void add_other_commands(CLI::App& app, Options& options) {
  CLI::App& sql = *app.add_subcommand("sql", "Run a query on the trace's views");
  add_trace(sql, options);
  sql.add_option("QUERY", options.query, "Such as \"SELECT * FROM kernels LIMIT 5\"")->required()->type_name("");
  add_format(sql, options);
  add_options(sql, limit_option(), options);
  sql.callback([&options] { print_sql(options); });

  CLI::App& page = *app.add_subcommand("report", "Write one HTML page with the main reports and a timeline");
  add_trace(page, options);
  add_input(page, "AFTER", "A later trace. The page is then about this one, and begins with what changed", options);
  add_output(page, options, "FILE.html; default: the trace's name with .html");
  add_work(page, options);
  page.callback([&options] { write_page(options); });

  CLI::App& exporting = *app.add_subcommand("export", "Write a Chrome trace, or folded stacks for a flame graph");
  add_trace(exporting, options);
  add_output(exporting, options, "FILE.json, FILE.json.gz or FILE.folded; default: the trace's name with .json.gz");
  add_options(exporting, event_options(), options);
  exporting.callback([&options] { export_trace(options); });

  CLI::App& importing =
      *app.add_subcommand("import", "Make one trace of files or folders, or finish an interrupted recording");
  importing.add_option("INPUT", options.inputs, "Traces, folders of them, or one FILE.partial")
      ->required()
      ->type_name("");
  add_output(importing, options, "The trace to write; for FILE.partial the default is FILE");
  importing.callback([&options] { import_trace(options); });
}

// `prof-analyze TRACE` is the summary. A bare word that names no file is more likely a mistyped command.
void default_to_summary(const CLI::App& app, std::vector<std::string>& arguments) {
  const auto is_command = [&](const std::string& word) {
    return !app.get_subcommands([&](const CLI::App* command) { return command->get_name() == word; }).empty();
  };
  if (arguments.empty() || arguments[0] == "help") arguments = {"--help"};
  const std::string& first = arguments[0];
  if (first == "--help" || first == "-h" || first == "--version" || is_command(first)) return;
  if (const auto later = std::ranges::find_if(arguments, is_command);
      later != arguments.end() && !std::prev(later)->starts_with("--")) {
    throw Error("the command comes first: prof-analyze {} TRACE", *later);
  }
  if (arguments.size() > 1 && first.find_first_of("-./") == std::string::npos && !fs::exists(first)) {
    throw Error("'{}' is not a command. `prof-analyze --help` lists them.", first);
  }
  arguments.insert(arguments.begin(), "summary");
}

int run(std::vector<std::string> arguments) {
  const bool has_arguments = !arguments.empty();
  CLI::App app(kDescription, "prof-analyze");
  app.set_version_flag("--version", "prof-analyze (Ridgeline) " RIDGELINE_VERSION);
  app.require_subcommand(1);
  Options options;
  int status = has_arguments ? 0 : kBadUsageOrInput;
  add_reports(app, options, status);
  add_other_commands(app, options);
  default_to_summary(app, arguments);
  const std::string command = arguments[0];
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw Error("{}. See `prof-analyze {} --help`.", error.what(), command);
  }
  if (!std::cout.flush()) throw Error("cannot write the report: {}.", last_system_error());
  return status;
}

}  // namespace
}  // namespace ridgeline::cli

int main(int argc, char** argv) {
  try {
    std::ios::sync_with_stdio(false);
    ridgeline::survive_file_size_limit();
    try {
      return ridgeline::cli::run({argv + 1, argv + argc});
    } catch (const ridgeline::DamagedTrace&) {
      if (!ridgeline::discard_reused_conversions()) throw;
    }
    return ridgeline::cli::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "prof-analyze: " << ridgeline::printable(ridgeline::message_of(error)) << '\n';
    return ridgeline::cli::kBadUsageOrInput;
  }
}
