// A table laid out in columns of plain text.
#pragma once

#include <iosfwd>

#include "analyzer/table/table.h"

namespace ridgeline {

// Returns the keys of the columns that had no room.
std::vector<std::string> write_table(const Table& table, size_t width, std::ostream& out);

}  // namespace ridgeline
