// Writes any report in each format. Names from a trace stay text in all of them.
#pragma once

#include <functional>
#include <iosfwd>

#include "analyzer/base/warnings.h"
#include "analyzer/table/report.h"
#include "analyzer/table/table.h"

namespace ridgeline {

enum class Format { text, json, csv, markdown };

// CSV has no place for warnings, so they go to `aside`.
void render(const Report& report, Format format, size_t width, std::ostream& out, std::ostream& aside);

// For a table inside a value.
std::string as_json_array(const Table& table);
// For a table of one row.
std::string as_json_object(const Table& table);

// So that a spreadsheet takes it for one cell, and not for a formula.
std::string spreadsheet_cell(std::string text, const std::string& separators = {});

// The formats for programs, a row at a time, for results too large to hold.
class RowStream {
 public:
  RowStream(const std::vector<Column>& columns, Format format, std::ostream& out);
  void write(const Row& row);
  void finish(const std::optional<Table>& totals, const std::vector<Warning>& warnings, std::ostream& aside,
              const Sections& sections = {});

 private:
  const std::vector<Column>& columns_;
  Format format_;
  std::ostream& out_;
  bool is_first_ = true;
};

// The columns of the terminal behind this descriptor, else $COLUMNS, else a default.
size_t terminal_width(int descriptor, size_t fallback = 120);

}  // namespace ridgeline
