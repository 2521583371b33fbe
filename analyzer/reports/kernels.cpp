// The `kernels` report.
#include "analyzer/analysis/kernels/kernel_lines.h"
#include "analyzer/reports/columns.h"
#include "analyzer/reports/context.h"
#include "analyzer/reports/kernel_columns.h"

namespace ridgeline {
namespace {

Report make_kernels(ReportContext& context) {
  const auto grouping = context.choice<KernelGrouping>("--by");
  const Selection selection = context.selection();
  const auto groups = group_kernels(context.trace(), selection.work_totals(Medians::needed), grouping);
  const KernelLines lines(selection);
  int64_t all_ns = 0;
  for (const KernelGroup& group : groups) accumulate(all_ns, group.totals.duration.sum);
  const bool by_config = grouping == KernelGrouping::config;
  const auto describe = [&](RowBuilder row, const KernelGroup& group) {
    if (grouping == KernelGrouping::program) row.add("row", group.number, Unit::none, "#");
    add_kernel_identity(row, group);
    add_durations(row, group.totals.duration, all_ns, by_config ? Shown::never : Shown::if_room);
    if (by_config) add_configuration(row, group);
    add_line(row, lines.costliest(group), by_config ? Shown::if_ample_room : Shown::unless_cramped);
  };
  return {.table = table_of(groups, context.rows, describe), .if_empty = "No kernels."};
}

}  // namespace

ReportKind kernels_report() {
  return {"kernels", "Kernels", "Time per kernel", make_kernels,
          joined({row_options(), event_options(), kernel_grouping_option()})};
}

}  // namespace ridgeline
