#include "analyzer/reports/options.h"

#include <fmt/ranges.h>

#include "analyzer/base/error.h"
#include "analyzer/base/pattern.h"
#include "analyzer/base/text.h"

namespace ridgeline {

ReportOptions limit_option() {
  return {{.flag = "--limit", .help = "Show this many rows; 0 shows all", .value_name = "N"}};
}

ReportOptions row_options() {
  return joined({limit_option(),
                 {{.flag = "--sort", .help = "Sort by this JSON key, largest first", .value_name = "KEY"},
                  {"--reverse", "Sort the other way", ReportOption::Kind::toggle},
                  {.flag = "--match", .help = "Only rows whose name matches", .value_name = "REGEX"}}});
}

ReportOptions time_options() {
  return {{.flag = "--from", .help = "Only what starts at or after this time, such as 1.5s", .value_name = "T"},
          {.flag = "--to", .help = "Only what starts before this time", .value_name = "T"}};
}

ReportOptions step_options() {
  return {{.flag = "--steps",
           .help = "Only these steps, counting from 1 and including both",
           .title = "Only steps",
           .value_name = "A:B"},
          {.flag = "--phase",
           .help = "Only this phase of the run, such as training, evaluation or start_up",
           .title = "Only the phase",
           .value_name = "NAME"},
          {.flag = "--step",
           .help = "The range that marks each step, by name or regular expression",
           .title = "Steps are ranges named",
           .value_name = "NAME"}};
}

ReportOptions event_options() {
  return joined({time_options(),
                 {{.flag = "--range",
                   .help = "Only what was called or launched inside ranges of this name",
                   .title = "Only inside ranges named",
                   .value_name = "NAME"}},
                 step_options()});
}

ReportOptions all_steps_option() {
  return {{"--all-steps", "Read the events of every step, rather than of a few that stand for all",
           ReportOption::Kind::toggle, "Read every step"}};
}

ReportOptions joined(std::initializer_list<ReportOptions> lists) {
  ReportOptions all;
  for (const ReportOptions& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

std::optional<std::string> argument(const ReportArguments& arguments, const char* flag) {
  const auto found = arguments.find(flag);
  return found != arguments.end() ? std::optional(found->second) : std::nullopt;
}

Filter filter_of(const ReportArguments& arguments, TimeRange time) {
  if (const auto from = argument(arguments, "--from")) time.from = *from == "0" ? 0 : parse_duration_ns(*from);
  if (const auto to = argument(arguments, "--to")) time.to = parse_duration_ns(*to);
  if (time.from >= time.to) throw Error("--from must be earlier than --to.");
  return {time, argument(arguments, "--range")};
}

// --steps is "3", "3:8", "3:" or ":8".
StepOptions step_options_of(const ReportArguments& arguments) {
  StepOptions steps{argument(arguments, "--step"), arguments.contains("--all-steps")};
  if (const std::optional<std::string> phase = argument(arguments, "--phase")) {
    const auto* found = std::ranges::find(kPhaseNames, *phase);
    if (found == kPhaseNames.end())
      throw Error("--phase cannot be '{}'. It is one of {}.", *phase, fmt::join(kPhaseNames, ", "));
    steps.phase = static_cast<Phase>(found - kPhaseNames.begin());
  }
  const std::optional<std::string> numbers = argument(arguments, "--steps");
  if (!numbers) return steps;
  const std::vector<std::string> parts = Pattern("^([0-9]{0,15})(:?)([0-9]{0,15})$").groups_in(*numbers);
  if (!parts.empty() && !parts[1].empty()) steps.first = std::stoll(parts[1]);
  if (!parts.empty()) steps.last = parts[2].empty() ? steps.first : parts[3].empty() ? kForever : std::stoll(parts[3]);
  if (parts.empty() || numbers->empty() || steps.first < 1 || steps.last < steps.first)
    throw Error("--steps needs the first and the last step's numbers, which count from 1, such as 3:10.");
  return steps;
}

RowFilter row_filter_of(const ReportArguments& arguments, size_t default_limit) {
  RowFilter filter{argument(arguments, "--match"), argument(arguments, "--sort").value_or(""),
                   arguments.contains("--reverse"), default_limit};
  if (const std::optional<std::string> limit = argument(arguments, "--limit")) {
    if (limit->starts_with('-')) throw Error("--limit cannot be negative. 0 shows every row.");
    if (!Pattern("^[+]?[0-9]{1,18}$").is_in(*limit)) throw Error("--limit needs a number of rows. 0 shows every row.");
    filter.limit = std::stoull(*limit);
  }
  return filter;
}

Filter filter_with_steps(const Trace& trace, const ReportArguments& arguments, Filter filter, bool on_host) {
  if (!arguments.contains("--steps") && !arguments.contains("--phase")) return filter;
  return filter_to_steps(Selection(trace, std::move(filter)), step_options_of(arguments), on_host);
}

}  // namespace ridgeline
