// The `idle` report.
#include "analyzer/analysis/waiting/host_samples.h"
#include "analyzer/analysis/waiting/idle_time.h"
#include "analyzer/base/text.h"
#include "analyzer/reports/columns.h"
#include "analyzer/reports/context.h"
#include "analyzer/reports/words/idle_words.h"
#include "analyzer/reports/words/step_words.h"

namespace ridgeline {
namespace {

Conclusion conclusion_of_idle(const ProcessSteps& run, const IdleTime& idle) {
  const bool has_gpu = run.main() != nullptr
                           ? known(run.main()->last.device)
                           : std::ranges::count(run.trace().header().tracks, TrackKind::stream, &Track::kind) > 0;
  const std::string when = run.main() == nullptr ? "here" : run.repeats() ? "of the mean step" : "of the run";
  return {fmt::format("The {} for {} {}, as recorded, and {} of that is named.", has_gpu ? "GPU is idle" : "host works",
                      format_duration(idle.ns), when,
                      format_share(std::llround(idle.named_ns), std::llround(idle.ns)))};
}

Report make_idle(ReportContext& context) {
  const Selection selection(context.trace(), context.filter());
  const std::optional<ProcessSteps> run = steps_of_main_process(selection, context.steps);
  const std::optional<Phase> phase = context.steps.phase;
  const bool lacks_host = run && run->main() != nullptr && run->main()->last.lacks_host != 0;
  IdleTime idle = run ? idle_time_of(*run) : IdleTime{};
  if (lacks_host) idle.reasons.clear();
  const auto describe = [&](RowBuilder row, const IdleReason& reason) {
    row.stands_for(std::make_shared<Members>(reason.members))
        .add_for_people("Waiting for", name_in_words(reason), Unit::description)
        .add("idle_ns", int64_t{std::llround(reason.ns)}, Unit::ns, "Idle")
        .add("share", idle.ns > 0 ? Value(reason.ns / idle.ns) : Value(), Unit::fraction, "Share")
        .add("cause",
             Structured{json_quoted(kIdleCauseNames.at(static_cast<size_t>(reason.cause))), in_words(reason.cause)},
             Unit::none, "Cause", context.request.audience == Audience::viewer ? Shown::always : Shown::if_room)
        .add("operator", text_or_unknown(reason.operator_name))
        .add("function", text_or_unknown(reason.function));
    add_source(row, reason.site);
    row.add("thread", text_or_unknown(reason.thread), Unit::name, "Thread", Shown::if_known)
        .add("state", text_or_unknown(reason.state), Unit::none, "State", Shown::if_known)
        .add("leaf", text_or_unknown(reason.leaf), Unit::name, "Mostly in", Shown::if_known);
  };
  Report report{.table = table_of(idle.reasons, context.rows, describe),
                .totals = table_of_one_row([&](RowBuilder row) {
                  row.add("idle_ns", int64_t{std::llround(idle.ns)})
                      .add("named_ns", int64_t{std::llround(idle.named_ns)})
                      .add("sampled", idle.is_sampled);
                }),
                .if_empty = !run         ? kNoSteps
                            : lacks_host ? kNoHost
                            : phase && run->totals()[*phase].count == 0
                                ? fmt::format("There is no {} phase here.", name_of(*phase))
                                : "The GPU is never idle here.",
                .width_without_terminal = 140};
  if (idle.reasons.empty()) return report;
  const Header& header = context.trace().header();
  std::vector<std::string> notes = limits_of_samples(header);
  if (!has_host_samples(header))
    notes.emplace_back(
        "This trace has no samples of the host, so it cannot name your own functions. prof-run takes them "
        "unless it is given --no-samples.");
  report.blocks = {conclusion_of_idle(*run, idle), Rows{}};
  if (!notes.empty()) report.blocks.emplace_back(footing(notes));
  return report;
}

}  // namespace

ReportKind idle_report() {
  return {.name = "idle",
          .title = "Idle",
          .help = "The functions, lines and operators that the GPU waited for",
          .make = make_idle,
          .options = joined({row_options(), time_options(), step_options(), all_steps_option()}),
          .brief_rows = 12};
}

}  // namespace ridgeline
