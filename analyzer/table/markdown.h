// A report as GitHub's Markdown, for a pull request or an issue.
#pragma once

#include <iosfwd>

#include "analyzer/table/report.h"

namespace ridgeline {

void write_markdown(const Report& report, std::ostream& out);

}  // namespace ridgeline
