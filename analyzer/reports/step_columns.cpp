#include "analyzer/reports/step_columns.h"

#include <fmt/ranges.h>

#include "analyzer/reports/words/step_words.h"
#include "analyzer/table/render.h"

namespace ridgeline {
namespace {

void add_utilisation(RowBuilder& row, const ProcessSteps* run, const Utilisations& all, std::optional<Phase> phase) {
  const auto found = std::ranges::find_if(all, [&](const auto& entry) { return entry.first->last.activity == phase; });
  row.add("flops_per_step", found != all.end() ? Value(found->second.flops_per_step) : Value())
      .add("mfu", found != all.end() ? value_of(found->second.share) : Value())
      .add("bandwidth_use", found != all.end() ? value_of(found->second.bandwidth_share) : Value());
  const std::span<const StepGroup> groups = run != nullptr ? run->totals().groups : std::span<const StepGroup>();
  const auto group = std::ranges::find_if(groups, [&](const StepGroup& each) { return each.last.activity == phase; });
  row.add("tokens_per_second", group != groups.end() ? value_of(group->tokens_per_second()) : Value());
}

Value phases_cell(const ProcessSteps* run, const RunTotals& totals, const Utilisations& utilisations) {
  std::vector<size_t> present;
  for (size_t i = 0; i < totals.phases.size(); ++i) {
    if (totals.phases.at(i).count > 0 || totals.phases.at(i).total_ns > 0) present.push_back(i);
  }
  return Structured{as_json_array(table_of(present, {}, [&](RowBuilder row, size_t i) {
    row.add("phase", std::string(kPhaseNames.at(i)))
        .add("count", totals.phases.at(i).count)
        .add("total_ns", totals.phases.at(i).total_ns);
    add_utilisation(row, run, utilisations, static_cast<Phase>(i));
  }))};
}

}  // namespace

Table totals_of_steps(const ProcessSteps* run, const std::optional<MemoryGrowth>& growth,
                      const Utilisations& utilisations, bool is_sampled,
                      const std::function<void(RowBuilder&)>& add_more) {
  const RunTotals whole = run != nullptr ? RunTotals(run->totals()) : RunTotals();
  const bool has_main = run != nullptr && run->main() != nullptr;
  const GroupTotals main = has_main ? GroupTotals(*run->main()) : GroupTotals{.count = 1};
  const bool has_start_up = whole.steps > 0 && run->is_whole_run() && !known(run->trace().header().starts_late);
  const auto of_main = [&](const Value& value) { return has_main ? value : Value(); };
  const size_t finder = has_main ? main.last.finder : std::countr_zero(static_cast<uint64_t>(whole.finders));
  return table_of_one_row([&](RowBuilder row) {
    row.add("step_source", std::string(step_finders().at(std::min(finder, step_finders().size() - 1)).name))
        .add("sampled", is_sampled)
        .add("phase", of_main(std::string(name_of(main.last.activity))))
        .add("steps", has_main ? main.count + main.warm_up_steps : whole.steps)
        .add("steady_steps", has_main ? main.count : 0)
        .add("start_up_ns", has_start_up ? Value(whole[Phase::start_up].total_ns) : Value())
        .add("median_ns", of_main(main.median_ns))
        .add("step_ns", of_main(main.mean(main.ledger.span_ns())))
        .add("p95_ns", of_main(main.p95_ns))
        .add("recording_ns", of_main(main.mean(main.recording_ns)))
        .add("unrecorded_step_ns", of_main(main.unrecorded_median_ns))
        .add("unrecorded_basis",
             of_main(std::string(has_main && run->main()->timed_steps > 0 ? "measured" : "estimated")))
        .add("memory_growth_bytes", growth ? Value(growth->bytes_per_step) : Value())
        .add("phases", phases_cell(run, whole, utilisations));
    add_utilisation(row, run, utilisations, has_main ? std::optional(main.last.activity) : std::nullopt);
    if (add_more) add_more(row);
  });
}

Table ledger_of(const StepGroup& group) {
  TimeByCause causes = group.ledger.idle_by_cause;
  for (int64_t& ns : causes) ns = group.mean(ns);
  return table_of_one_row([&](RowBuilder row) {
    row.add("span_ns", group.mean(group.ledger.span_ns()));
    for (size_t i = 0; i < kAccountNames.size(); ++i)
      row.add(fmt::format("{}_ns", kAccountNames.at(i)), group.mean(group.ledger.accounts.at(i)));
    row.add("idle_by_cause", causes_cell(causes)).add("recording_ns", group.mean(group.recording_ns));
  });
}

Value causes_cell(const TimeByCause& times) {
  std::vector<std::string> members;
  for (size_t i = 0; i < kIdleCauseNames.size(); ++i)
    members.push_back(fmt::format(R"("{}":{})", kIdleCauseNames.at(i), times.at(i)));
  return Structured{fmt::format("{{{}}}", fmt::join(members, ",")), causes_in_words(times, 1)};
}

}  // namespace ridgeline
