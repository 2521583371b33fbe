// `ops`: PyTorch's table of operators.
#include "analyzer/base/text.h"
#include "analyzer/reports/columns.h"
#include "analyzer/reports/ops/views.h"
#include "analyzer/reports/words/operator_words.h"

namespace ridgeline {
namespace {

constexpr size_t kWidthOfAllColumns = 220;
constexpr size_t kMostSites = 8;

// Takes the keys of PyTorch's table(sort_by=...) too.
std::string our_key_for(const std::string& key) {
  static const std::map<std::string, std::string> kOurs{{"count", "calls"},
                                                        {"cpu_time", "cpu_mean_ns"},
                                                        {"cpu_time_total", "cpu_total_ns"},
                                                        {"self_cpu_time_total", "self_cpu_ns"},
                                                        {"cuda_time", "gpu_mean_ns"},
                                                        {"cuda_time_total", "gpu_total_ns"},
                                                        {"self_cuda_time_total", "self_gpu_ns"},
                                                        {"device_time", "gpu_mean_ns"},
                                                        {"device_time_total", "gpu_total_ns"},
                                                        {"self_device_time_total", "self_gpu_ns"}};
  return kOurs.contains(key) ? kOurs.at(key) : key;
}

std::string how_sites_were_found(const Header& header) {
  return header.source == "recording" ? "Source is the innermost line of your own code."
                                      : "Since PyTorch 1.12, torch.profiler gives the line where a function starts.";
}

std::string why_no_sites(const Header& header, OperatorGrouping grouping) {
  if (header.source != "recording")
    return "This trace does not say where these operators were called. torch.profiler needs with_stack=True for that.";
  return grouping == OperatorGrouping::module ? "None of these operators was called inside an nn.Module."
                                              : "These operators were called only from installed packages. "
                                                "--by module tells them apart.";
}

// Only self times add up.
Table sites_table(const OperatorTable& operators, OperatorGrouping grouping) {
  const Shown for_gpu = operators.has_gpu() ? Shown::always : Shown::never;
  return table_of(group_by_site(operators), {.limit = kMostSites}, [&](RowBuilder row, const SiteGroup& group) {
    const OperatorTotals& own = group.totals;
    add_site(row, group.site, grouping);
    row.add("cpu_ns", own.self_cpu_ns, Unit::ns, "CPU")
        .add("cpu_share", ratio(own.self_cpu_ns, operators.all.self_cpu_ns), Unit::fraction, "CPU %")
        .add("gpu_ns", own.self_gpu_ns, Unit::ns, "GPU", for_gpu)
        .add("gpu_share", ratio(own.self_gpu_ns, operators.all.self_gpu_ns), Unit::fraction, "GPU %", for_gpu)
        .add_for_people("Costliest", group.costliest, Unit::description, Shown::if_room);
  });
}

}  // namespace

Table operators_table(const OperatorTable& operators, OperatorGrouping grouping, const RowFilter& filter) {
  const OperatorTotals& all = operators.all;
  const bool has_gpu = operators.has_gpu();
  const auto for_gpu = [&](Shown shown) { return has_gpu ? shown : Shown::never; };
  // What else tells rows apart needs the room of the columns that follow from others.
  const bool is_split = grouping != OperatorGrouping::name;
  const Shown derived = is_split ? Shown::if_ample_room : Shown::if_room;
  return table_of(operators.groups, filter, [&](RowBuilder row, const OperatorGroup& group) {
    const OperatorTotals& has = group.totals;
    // Work remembers its operators, but not the annotations around them.
    const bool lacks_total = operators.is_as_drawn && group.kind == SliceKind::range && has.gpu_ns == 0;
    const int64_t calls_on_gpu = group.replayed_calls + (operators.is_as_drawn && group.kind ? 0 : has.calls);
    row.stands_for(std::make_shared<Members>(group.members))
        .add("name", group.kind ? group.name : kNoOperator, Unit::name, "Name")
        .add("kind", group.kind ? Value(std::string(operator_kind(*group.kind))) : Value());
    if (grouping == OperatorGrouping::shape) {
      row.add("shapes", shapes_cell(group.inputs), Unit::name, "Shapes", Shown::if_known)
          .add("dtypes", dtypes_cell(group.inputs));
    }
    add_site(row, group.site, grouping);
    row.add("self_cpu_share", ratio(has.self_cpu_ns, all.self_cpu_ns), Unit::fraction, "Self CPU %",
            has_gpu ? derived : Shown::always)
        .add("self_cpu_ns", has.self_cpu_ns, Unit::ns, "Self CPU")
        .add("cpu_total_share", ratio(has.cpu_ns, all.self_cpu_ns), Unit::fraction, "CPU total %",
             has_gpu ? Shown::if_ample_room : derived)
        .add("cpu_total_ns", has.cpu_ns, Unit::ns, "CPU total", has_gpu && is_split ? Shown::if_room : Shown::always)
        .add("cpu_mean_ns", ratio(has.cpu_ns, has.calls - group.unfinished), Unit::ns, "CPU time avg",
             has_gpu ? Shown::if_ample_room : derived)
        .add("self_gpu_share", ratio(has.self_gpu_ns, all.self_gpu_ns), Unit::fraction, "Self GPU %",
             for_gpu(Shown::always))
        .add("self_gpu_ns", has.self_gpu_ns, Unit::ns, "Self GPU", for_gpu(Shown::always))
        .add("gpu_total_share", lacks_total ? Value() : ratio(has.gpu_ns, all.self_gpu_ns), Unit::fraction,
             "GPU total %", for_gpu(Shown::if_ample_room))
        .add("gpu_total_ns", lacks_total ? Value() : has.gpu_ns, Unit::ns, "GPU total",
             for_gpu(is_split ? Shown::if_room : Shown::always))
        .add("gpu_mean_ns", ratio(has.gpu_ns, calls_on_gpu), Unit::ns, "GPU time avg", for_gpu(Shown::if_ample_room))
        .add("calls", has.calls, Unit::count, operators.is_as_drawn ? "On the host" : "# of Calls")
        .add("replayed_calls", group.replayed_calls, Unit::count, operators.is_as_drawn ? "On the GPU" : "Replayed",
             operators.has_replays ? Shown::always : Shown::never)
        .add("unfinished", group.unfinished);
  });
}

Report make_operator_table(ReportContext& context) {
  const auto grouping = context.choice<OperatorGrouping>("--by");
  const Header& header = context.trace().header();
  const OperatorTable operators = group_operators(context.selection(), grouping);
  RowFilter filter = context.rows;
  filter.sort = our_key_for(filter.sort);
  Report report{.table = operators_table(operators, grouping, filter),
                .if_empty = "No operators.",
                .width_without_terminal = kWidthOfAllColumns};
  const auto has_line = [](const OperatorGroup& group) { return !group.site.file.empty(); };
  if (!header.has_operators() && std::ranges::none_of(operators.groups, has_line)) {
    report.if_empty += header.source == "recording"
                           ? " They come from programs recorded without --no-ops. For PyTorch's, Python must read "
                             "PYTHONPATH as prof-run set it."
                           : " This file has none. `prof-analyze ranges` and `api` show what it has of the host.";
    report.blocks.emplace_back(footing({report.if_empty}));
    return report;
  }
  Notes notes = footing(
      {"Self CPU time total: " + format_duration(operators.all.self_cpu_ns) + "." +
           (operators.has_gpu() ? " Self GPU time total: " + format_duration(operators.all.self_gpu_ns) + "." : ""),
       "Times are totals, not per step."});
  if (operators.has_compiling)
    notes.lines.emplace_back(
        "Compiling is part of these totals. To leave it out, give --from a time after the first steps.");
  if (grouping == OperatorGrouping::source || grouping == OperatorGrouping::module) {
    Table sites = sites_table(operators, grouping);
    notes.lines.push_back(sites.rows.empty() ? why_no_sites(header, grouping) : how_sites_were_found(header));
    if (!filter.match) report.blocks.insert(report.blocks.begin(), TopRows{std::move(sites)});
  }
  report.blocks.emplace_back(std::move(notes));
  return report;
}

}  // namespace ridgeline
