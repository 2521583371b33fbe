// The options that several reports share.
#pragma once

#include "analyzer/analysis/steps/steps.h"
#include "analyzer/reports/report_kind.h"
#include "analyzer/table/table.h"

namespace ridgeline {

// --limit
ReportOptions limit_option();
// That, --sort, --reverse and --match.
ReportOptions row_options();
// --from and --to
ReportOptions time_options();
// --steps, --phase and --step
ReportOptions step_options();
// Those five, and --range.
ReportOptions event_options();
ReportOptions all_steps_option();

ReportOptions joined(std::initializer_list<ReportOptions> lists);

// These throw if an argument makes no sense.
Filter filter_of(const ReportArguments& arguments, TimeRange time = {});
StepOptions step_options_of(const ReportArguments& arguments);
RowFilter row_filter_of(const ReportArguments& arguments, size_t default_limit);
// The same as filter_of, but that --steps and --phase select their time.
Filter filter_with_steps(const Trace& trace, const ReportArguments& arguments, Filter filter, bool on_host);

std::optional<std::string> argument(const ReportArguments& arguments, const char* flag);

}  // namespace ridgeline
