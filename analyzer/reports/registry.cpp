#include "analyzer/reports/registry.h"

#include "analyzer/base/error.h"
#include "analyzer/base/registry.h"
#include "analyzer/base/text.h"
#include "analyzer/reports/context.h"

namespace ridgeline {

#define REPORT(name) RIDGELINE_REGISTERED(ReportKind, name##_report)

const std::vector<ReportKind>& report_kinds() {
  // clang-format off
  static const std::vector<ReportKind> kKinds{
      REPORT(summary),
      REPORT(steps),
      REPORT(advice),
      REPORT(idle),
      REPORT(critical),
      REPORT(kernels),
      REPORT(ops),
      REPORT(modules),
      REPORT(roofline),
      REPORT(memory),
      REPORT(copies),
      REPORT(launches),
      REPORT(api),
      REPORT(ranges),
      REPORT(diff),
      REPORT(ranks),
      REPORT(explain),
      REPORT(devices),
  };
  // clang-format on
  return kKinds;
}

const ReportKind& report_named(std::string_view name) {
  const auto found = std::ranges::find(report_kinds(), name, &ReportKind::name);
  if (found == report_kinds().end()) throw Error("there is no report named '{}'.", name);
  return *found;
}

Report run_report(const ReportKind& kind, const ReportRequest& request) {
  ReportContext context(kind, request);
  Report report = kind.make(context);
  const std::vector<const Trace*> traces = context.traces_used();
  Header all{.warnings = std::move(report.warnings)};
  for (const Trace* trace : traces) {
    for (const Warning& warning : trace->header().warnings) all.add(warning);
  }
  report.warnings = std::move(all.warnings);
  if (report.table.unmatched_rows > 0) {
    report.if_empty = "No row matches '" + context.rows.match.value_or("") + "'.";
  } else if (!report.if_empty.empty() && !traces.empty() && !context.filter().time.is_everything()) {
    if (const Header& header = traces[0]->header(); known(header.start_ns))
      report.if_empty = fmt::format("None starts in the selected time. The trace runs from {} to {}.",
                                    format_duration(header.start_ns), format_duration(header.end_ns));
  }
  return report;
}

}  // namespace ridgeline
