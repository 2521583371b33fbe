// The `memory` report: what held each pool at its peak.
#include <fmt/format.h>

#include <tuple>

#include "analyzer/analysis/memory/holders.h"
#include "analyzer/base/stable_sort.h"
#include "analyzer/base/text.h"
#include "analyzer/reports/columns.h"
#include "analyzer/reports/context.h"
#include "analyzer/reports/words/memory_words.h"
#include "analyzer/reports/words/operator_words.h"
#include "analyzer/table/render.h"

namespace ridgeline {
namespace {

constexpr size_t kMostPoolsTold = 4;
const Pool kNoPool;

std::string holder_in_words(const Holder& holder) {
  switch (holder.kind) {
    case Holder::Kind::tensors: return holder.operator_name.empty() ? kNoOperator : holder.operator_name;
    case Holder::Kind::driver_allocations: return "allocations of " + format_bytes(holder.bytes_each);
    case Holder::Kind::untraced: break;
  }
  return "(not traced)";
}

void add_pool_identity(RowBuilder& row, const Header& header, const Pool& pool) {
  const bool exists = known(pool.track);
  const Process process = exists ? header.processes.at(header.tracks.at(pool.track).process) : Process{};
  row.add("allocator", exists ? Value(std::string(pool.is_drivers ? "driver" : "pytorch")) : Value())
      .add("device", value_of(pool.gpu))
      .add("pid", value_of(process.pid))
      .add("rank", value_of(exists ? header.sources.at(process.source).rank : kUnknown));
}

void add_figures(RowBuilder& row, const Trace& trace, const Pool& pool) {
  const MemoryRow refusal = pool.last_refusal.value_or(MemoryRow{.start = kUnknown});
  const Id label = pool.ran_out ? refusal.label : pool.peak_allocation.value_or(MemoryRow{}).label;
  const Site site = trace.site_of_label(label);
  const auto if_any = [&](int64_t bytes) { return known(pool.track) ? Value(bytes) : Value(); };
  add_pool_identity(row, trace.header(), pool);
  row.add("peak_bytes", if_any(pool.peak_bytes))
      .add("peak_ns", value_of(pool.peak_ns))
      .add("peak_reserved_bytes", value_of(pool.peak_reserved_bytes))
      .add("capacity_bytes", pool.capacity_bytes > 0 ? Value(pool.capacity_bytes) : Value())
      .add("refused_bytes", value_of(refusal.refused_bytes))
      .add("refused_ns", value_of(refusal.start))
      .add("out_of_memory", pool.ran_out)
      .add("in_use_bytes", if_any(pool.in_use_bytes))
      .add("reserved_bytes", value_of(pool.reserved_bytes))
      .add("operator", known(label) ? Value(allocating_operator(trace, label)) : Value())
      .add("file", text_or_unknown(site.file))
      .add("line", value_of(site.line));
}

Table totals_of_pools(const Trace& trace, const std::vector<Pool>& pools) {
  const Table all = table_of(pools, {}, [&](RowBuilder row, const Pool& pool) { add_figures(row, trace, pool); });
  return table_of_one_row([&](RowBuilder row) {
    add_figures(row, trace, pools.empty() ? kNoPool : pools[0]);
    row.add("pools", Structured{as_json_array(all), {}});
  });
}

std::vector<std::string> stories_of(const Selection& selection, const std::vector<Pool>& pools) {
  std::vector<std::string> lines;
  for (const Pool& pool : std::span(pools).first(std::min(pools.size(), kMostPoolsTold)))
    std::ranges::move(story_of(selection.trace(), pool), std::back_inserter(lines));
  if (pools.size() > kMostPoolsTold)
    lines.push_back(
        fmt::format("--format json has the peaks of {} more.", format_count(std::ssize(pools) - kMostPoolsTold)));
  if (!pools.empty() && !pools[0].is_drivers) return lines;
  for (const auto& [name, count] : failed_allocations(selection))
    lines.push_back(fmt::format("{} failed {}.", name, count == 1 ? "once" : format_count(count) + " times"));
  return lines;
}

std::string how_to_see_tensors(const Header& header) {
  return header.source == "recording" ? "For PyTorch's tensors and their lines, record with prof-run --memory."
                                      : "For PyTorch's tensors, torch.profiler needs profile_memory=True.";
}

std::vector<std::string> what_rows_hold(const Trace& trace, const std::vector<Pool>& pools) {
  if (pools.empty()) return {};
  const Pool& main = pools[0];
  std::vector<std::string> lines{main.is_drivers
                                     ? "Rows are what was allocated at the peak."
                                     : fmt::format("Rows are what was alive {}, by the operator that allocated it.",
                                                   main.ran_out ? "when memory ran out" : "at the peak")};
  if (!main.has_totals) {
    lines.emplace_back("This trace has no addresses or totals, so holders are unknown and sizes count from its start.");
  } else if (std::ranges::any_of(pools, [](const Pool& pool) { return pool.untraced_bytes > 0; })) {
    lines.emplace_back("What is not traced was allocated before recording began.");
  }
  if (trace.header().source != "recording" &&
      std::ranges::any_of(pools, [](const Pool& pool) { return !known(pool.gpu); }))
    lines.emplace_back("On the CPU, torch.profiler counts only what was allocated while it ran.");
  if (main.is_drivers && std::ranges::any_of(trace.header().tracks, is_of_pytorchs_memory)) {
    lines.emplace_back("PyTorch reported no tensors on this GPU. With backend:cudaMallocAsync it never does.");
  } else if (main.is_drivers && trace.header().has_operators()) {
    lines.push_back("These are the blocks of PyTorch's cache. " + how_to_see_tensors(trace.header()));
  }
  return lines;
}

Report make_memory(ReportContext& context) {
  const auto grouping = context.choice<OperatorGrouping>("--by");
  const Selection selection = context.selection();
  const Trace& trace = selection.trace();
  const std::vector<Pool> pools = pools_of(selection);
  std::vector<Holder> holders = holders_of(trace, pools, grouping);
  // Equal sizes go by their names.
  sort_stably(holders, {}, [](const Holder& each) {
    return std::tuple(each.pool, -each.held.bytes, each.kind == Holder::Kind::untraced, holder_in_words(each));
  });
  Table table = table_of(holders, context.rows, [&](RowBuilder row, const Holder& holder) {
    const Pool& pool = holder.pool != nullptr ? *holder.pool : kNoPool;

    row.stands_for(std::make_shared<Members>(holder.members))
        .add_for_people("Where", known(pool.track) ? pool_in_words(trace.header(), pool) : "", Unit::none,
                        pools.size() > 1 ? Shown::always : Shown::never)
        .add("name", holder_in_words(holder), Unit::name, "Held by");
    add_site(row, holder.site, grouping);
    row.add("bytes", holder.held.bytes, Unit::bytes, "Size")
        .add("share", ratio(holder.held.bytes, pool.in_use_bytes), Unit::fraction, "Share")
        .add("allocations", value_of(holder.held.calls), Unit::count, "Allocations")
        .add("bytes_each", value_of(holder.bytes_each));
    add_pool_identity(row, trace.header(), pool);
  });
  const Selection unnarrowed(trace, context.filter());
  const std::optional<ProcessSteps> run = steps_of_main_process(unnarrowed, context.steps);
  const Notes growth{Notes::Role::remark, growth_in_words(trace, run ? growth_of(*run) : std::nullopt)};
  return {
      .table = std::move(table),
      .totals = totals_of_pools(trace, pools),
      .blocks = {conclusion_of(stories_of(selection, pools)), growth, Rows{}, footing(what_rows_hold(trace, pools))},
      .if_empty = !pools.empty() ? "Nothing was held."
                                 : "Nothing was allocated while it was recorded, or tensors were left out. " +
                                       how_to_see_tensors(trace.header())};
}

}  // namespace

ReportKind memory_report() {
  const ReportOption by{
      .flag = "--by",
      .help = "A row per operator and source line (default), per operator, or per operator and nn.Module",
      .kind = ReportOption::Kind::choice,
      .title = "Rows",
      .choices = {{"source", "By source", OperatorGrouping::source},
                  {"module", "By module", OperatorGrouping::module},
                  {"name", "By name", OperatorGrouping::name}}};
  return {.name = "memory",
          .title = "Memory",
          .help = "The peak of memory, and what held it then",
          .make = make_memory,
          .options = joined({row_options(), time_options(), step_options(), {by}}),
          .is_about_host = true};
}

}  // namespace ridgeline
