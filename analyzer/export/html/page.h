// One HTML file about a trace. It needs no network, and stays under 5 MB.
#pragma once

#include "analyzer/reports/report_kind.h"

namespace ridgeline {

// The request's traces are open. With two, the page is about the second, and begins with what changed.
std::string html_page_of(const ReportRequest& request);

}  // namespace ridgeline
