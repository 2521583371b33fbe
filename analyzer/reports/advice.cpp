// The `advice` report.
#include "analyzer/base/text.h"
#include "analyzer/reports/advice/phrases.h"
#include "analyzer/reports/advice/rulebook.h"
#include "analyzer/reports/context.h"
#include "analyzer/reports/step_columns.h"
#include "analyzer/reports/words/step_words.h"

namespace ridgeline {
namespace {

std::string why_no_finding(const StepGroup& usual) {
  if (!known(usual.last.device))
    return "Advice is about GPU work, and there is none. `prof-analyze ops` shows the host's time.";
  const int64_t unexplained_ns = unexplained_idle_ns(usual);
  if (5 * unexplained_ns < usual.ledger.span_ns()) return "Nothing was found that would save 5% of a step.";
  return fmt::format(
      "No rule applies, but the GPU waits {} a step for the program's own work on the host. `prof-analyze ranges` and "
      "`ops` show what that is.",
      format_duration(usual.mean(unexplained_ns)));
}

Report make_advice(ReportContext& context) {
  const Selection selection(context.trace(), context.filter());
  const std::optional<ProcessSteps> found = steps_of_main_process(selection, context.steps);
  if (!found || found->main() == nullptr) {
    const std::optional<Phase> phase = context.steps.phase;
    return {.table = findings_table({}, 0, context.rows),
            .totals = totals_of_steps(found ? &*found : nullptr, std::nullopt, {}),
            .if_empty = found && found->totals().steps > 0 ? "These steps are all warm-up, which gets no advice."
                        : phase ? fmt::format("Advice is about steps, and there are none of {} here.", name_of(*phase))
                                : kNoSteps};
  }
  const ProcessSteps& run = *found;
  const StepGroup& usual = *run.main();
  const Roofline roofline = roofline_of(selection, context.request.declared);
  const auto [findings, is_sampled] = advice_of(run, roofline);
  const Utilisations utilisations = utilisations_of(run, roofline);
  Report report{findings_table(findings, usual.unrecorded_mean_ns(), context.rows),
                totals_of_steps(&run, growth_of(run), utilisations, is_sampled),
                {conclusion_of_steps(run, usual, utilisations)}};
  if (report.table.rows.empty()) {
    report.blocks.push_back(findings.empty() ? Block(Notes{Notes::Role::remark, {why_no_finding(usual)}}) : Rows{});
    return report;
  }
  std::vector<size_t> shown;
  for (const Row& row : report.table.rows) shown.push_back(row.item);
  Findings block = findings_block(run, findings, shown);
  block.are_the_rows = true;
  report.blocks.emplace_back(std::move(block));
  report.blocks.emplace_back(footing(
      {fmt::format("Savings are estimates, and they overlap. Shares are of the {} that {} takes without a profiler.",
                   format_duration(usual.unrecorded_mean_ns()), run.repeats() ? "the mean step" : "the run")}));
  return report;
}

}  // namespace

ReportKind advice_report() {
  return {.name = "advice",
          .title = "Advice",
          .help = "What to change first, and what it would save",
          .make = make_advice,
          .options = joined({row_options(), event_options(), all_steps_option()}),
          .takes_work = true};
}

}  // namespace ridgeline
