// The `critical` report.
#include <charconv>
#include <sstream>

#include "analyzer/analysis/replay/critical_time.h"
#include "analyzer/base/error.h"
#include "analyzer/base/text.h"
#include "analyzer/reports/context.h"
#include "analyzer/reports/words/idle_words.h"
#include "analyzer/reports/words/step_words.h"

namespace ridgeline {
namespace {

std::vector<std::string> lines_in(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

SpeedUp speed_up_in(const std::string& text) {
  const size_t sign = text.rfind('=');
  double factor = 0;
  const char* end = text.data() + text.size();
  if (sign == 0 || sign == std::string::npos || std::from_chars(text.data() + sign + 1, end, factor).ptr != end ||
      !(factor >= 0.001))
    throw Error("--faster takes a pattern and a factor above 0, such as 'aten::mm=2', not '{}'.", text);
  return {Pattern(text.substr(0, sign)), factor};
}

std::string part_in_words(const CriticalTime::Part& part) {
  return part.kind == CriticalKind::latency ? "(from a launch to its start)"
         : part.kind == CriticalKind::gap   ? "(gaps between queued work)"
         : part.name.empty()                ? "(other host work)"
                                            : part.name;
}

Conclusion conclusion_of_path(const ProcessSteps& run, const CriticalTime& time, bool has_speed_ups) {
  if (!time.is_trusted()) return {replay_error_in_words(time.replayed_ns, time.measured_ns)};
  double host_ns = 0;
  for (const CriticalTime::Part& part : time.parts)
    host_ns += part.kind >= CriticalKind::host_operator && part.kind <= CriticalKind::host ? part.ns : 0;
  const char* what = run.repeats() ? "A step" : "The run";
  Conclusion conclusion{has_speed_ups
                            ? fmt::format("{} would take {} instead of {}.", what, format_duration(time.predicted_ns),
                                          format_duration(time.replayed_ns))
                            : fmt::format("{} takes {}, and {} of its critical path is on the host.", what,
                                          format_duration(time.measured_ns),
                                          format_share(std::llround(host_ns), std::llround(time.replayed_ns))),
                        {fmt::format("Measured {}, replayed {}. Both include the {} that recording added.",
                                     format_duration(time.measured_ns), format_duration(time.replayed_ns),
                                     format_duration(run.main()->mean(run.main()->recording_ns)))}};
  return conclusion;
}

Report make_critical(ReportContext& context) {
  const std::vector<std::string> asked = lines_in(context.text("--faster").value_or(""));
  std::vector<SpeedUp> speed_ups;
  for (const std::string& text : asked) speed_ups.push_back(speed_up_in(text));
  const Selection selection(context.trace(), context.filter());
  const std::optional<ProcessSteps> run = steps_of_main_process(selection, context.steps);
  const bool lacks_host = run && run->main() != nullptr && run->main()->last.lacks_host != 0;
  const bool has_steps = run && run->main() != nullptr && !lacks_host;
  const CriticalTime time = has_steps ? critical_time_of(*run, roofline_of(selection, {}), speed_ups) : CriticalTime{};
  for (size_t i = 0; i < time.was_matched.size(); ++i) {
    if (!time.was_matched[i]) throw Error("--faster '{}' matches no operator, kernel or function of a step.", asked[i]);
  }
  const auto rounded = [&](double ns, bool is_known) { return is_known ? Value(int64_t{std::llround(ns)}) : Value(); };
  const auto describe = [&](RowBuilder row, const CriticalTime::Part& part) {
    row.stands_for(std::make_shared<Members>(part.members))
        .add("name", part_in_words(part), Unit::name, "On the critical path")
        .add("kind", std::string(kCriticalKindNames.at(static_cast<size_t>(part.kind))), Unit::none, "Kind")
        .add("critical_ns", rounded(part.ns, true), Unit::ns, "Time")
        .add("share", time.replayed_ns > 0 ? Value(part.ns / time.replayed_ns) : Value(), Unit::fraction, "Share");
  };
  Report report{.table = table_of(time.parts, context.rows, describe),
                .totals = table_of_one_row([&](RowBuilder row) {
                  row.add("step_ns", rounded(time.measured_ns, has_steps))
                      .add("replayed_ns", rounded(time.replayed_ns, has_steps))
                      .add("predicted_ns", rounded(time.predicted_ns, has_steps && time.is_trusted()))
                      .add("sampled", time.is_sampled);
                }),
                .if_empty = !run         ? kNoSteps
                            : lacks_host ? kNoHost
                                         : "A critical path is that of a steady step, and there is none here."};
  if (!time.parts.empty()) report.blocks = {conclusion_of_path(*run, time, !speed_ups.empty()), Rows{}};
  return report;
}

}  // namespace

ReportKind critical_report() {
  const ReportOptions faster{
      {.flag = "--faster",
       .help = "Predict the step if these operators, kernels or functions were so many times as fast",
       .title = "Faster",
       .value_name = "PATTERN=FACTOR",
       .example = "aten::mm=2",
       .may_repeat = true}};
  return {.name = "critical",
          .title = "Critical path",
          .help = "What decides how long a step takes, and what a faster part would save",
          .make = make_critical,
          .options = joined({row_options(), time_options(), step_options(), all_steps_option(), faster}),
          .brief_rows = 12};
}

}  // namespace ridgeline
