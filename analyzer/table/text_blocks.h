// A report's blocks as plain text.
#pragma once

#include <iosfwd>

#include "analyzer/table/report.h"

namespace ridgeline {

// Nothing for a block that is a table.
std::vector<std::string> lines_of(const Block& block);
// "3 more rows; ..."
std::string rows_past_limit(const Table& table);

void write_text(const Report& report, size_t width, std::ostream& out);

}  // namespace ridgeline
