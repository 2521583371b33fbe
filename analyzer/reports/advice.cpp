// The `advice` report.
#include <fmt/ranges.h>

#include "analyzer/base/text.h"
#include "analyzer/reports/advice/phrases.h"
#include "analyzer/reports/advice/rulebook.h"
#include "analyzer/reports/context.h"
#include "analyzer/reports/step_columns.h"
#include "analyzer/reports/words/idle_words.h"
#include "analyzer/reports/words/inspection_words.h"
#include "analyzer/reports/words/step_words.h"

namespace ridgeline {
namespace {

// Empty if the rules could judge nearly all of a step.
std::string unjudged_in_words(const Advice& advice) {
  constexpr double kNotableShare = 0.1;
  std::vector<std::string> parts;
  if (advice.unjudged_kernel_ns > kNotableShare * advice.measured_ns)
    parts.push_back(fmt::format("{} of kernels whose bound is unknown (see `prof-analyze roofline`)",
                                format_duration(advice.unjudged_kernel_ns)));
  if (advice.unjudged_idle_ns > kNotableShare * advice.measured_ns)
    parts.push_back(
        fmt::format("{} in which the GPU waits for host code that has no name here (see `prof-analyze idle`)",
                    format_duration(advice.unjudged_idle_ns)));
  return parts.empty() ? "" : fmt::format("No rule could judge {}.", fmt::join(parts, ", or "));
}

std::string why_no_finding(const StepGroup& usual, const Advice& advice) {
  if (!known(usual.last.device))
    return "Advice is about GPU work, and there is none. `prof-analyze ops` and `ranges` show the host's time.";
  if (usual.last.lacks_host != 0) return fmt::format("No rule applies. {}", kNoHost);
  if (!is_close_to_measured(advice.replayed_ns, advice.measured_ns))
    return "No rule applies. " + replay_error_in_words(advice.replayed_ns, advice.measured_ns);
  const std::string unjudged = unjudged_in_words(advice);
  return "No rule would save 5% of a step. " +
         (unjudged.empty() ? "`prof-analyze critical` shows what decides its length." : unjudged);
}

Table totals_of_advice(const ProcessSteps* run, const Advice& advice, const Utilisations& utilisations) {
  return totals_of_steps(run, run != nullptr && run->main() != nullptr ? growth_of(*run) : std::nullopt, utilisations,
                         advice.is_sampled, [&](RowBuilder& row) {
                           row.add("unjudged_ns",
                                   int64_t{std::llround(advice.unjudged_idle_ns + advice.unjudged_kernel_ns)});
                         });
}

Report make_advice(ReportContext& context) {
  const Selection selection(context.trace(), context.filter());
  const std::optional<ProcessSteps> found = steps_of_main_process(selection, context.steps);
  if (!found || found->main() == nullptr) {
    const std::optional<Phase> phase = context.steps.phase;
    return {.table = findings_table({}, 0, context.rows),
            .totals = totals_of_advice(found ? &*found : nullptr, {}, {}),
            .if_empty = found && found->totals().steps > 0 ? "These steps are all warm-up, which gets no advice."
                        : phase ? fmt::format("Advice is about steps, and there are none of {} here.", name_of(*phase))
                                : kNoSteps};
  }
  const ProcessSteps& run = *found;
  const StepGroup& usual = *run.main();
  const Roofline roofline = roofline_of(selection, context.request.declared);
  const Advice advice = advice_of(run, roofline);
  const std::vector<Finding>& findings = advice.findings;
  const Utilisations utilisations = utilisations_of(run, roofline);
  Report report{findings_table(findings, usual.unrecorded_mean_ns(), context.rows),
                totals_of_advice(&run, advice, utilisations),
                {conclusion_of_steps(run, usual, utilisations)}};
  const std::string hint = hint_to_inspect(run.trace(), roofline);
  if (report.table.rows.empty()) {
    report.blocks.push_back(findings.empty() ? Block(Notes{Notes::Role::remark, {why_no_finding(usual, advice)}})
                                             : Rows{});
    if (!hint.empty()) report.blocks.emplace_back(Notes{Notes::Role::remark, {hint}});
    return report;
  }
  std::vector<size_t> shown;
  for (const Row& row : report.table.rows) shown.push_back(row.item);
  Findings block = findings_block(run, findings, shown);
  block.are_the_rows = true;
  report.blocks.emplace_back(std::move(block));
  std::vector<std::string> notes{
      is_close_to_measured(advice.replayed_ns, advice.measured_ns)
          ? fmt::format(
                "Savings are estimates, and they overlap. Shares are of the {} that {} takes without a profiler.",
                format_duration(usual.unrecorded_mean_ns()), run.repeats() ? "the mean step" : "the run")
          : replay_error_in_words(advice.replayed_ns, advice.measured_ns),
      unjudged_in_words(advice), hint};
  std::erase(notes, "");
  report.blocks.emplace_back(footing(notes));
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
