#include "analyzer/table/text_tables.h"

#include <algorithm>
#include <bit>

#include "analyzer/base/text.h"
#include "analyzer/table/for_people.h"

namespace ridgeline {
namespace {

constexpr size_t kGap = 2;
// Optional columns go before a name is cut below the first, and a name is never cut below the second.
constexpr size_t kComfortableNameWidth = 36;
constexpr size_t kNarrowestName = 16;

struct TextColumn {
  const Column* column;
  std::vector<std::string> cells;  // the title first
  bool right_aligned = false;

  [[nodiscard]] size_t width() const {
    size_t widest = 0;
    for (const std::string& cell : cells) widest = std::max(widest, width_of(cell));
    return widest;
  }
};

std::vector<TextColumn> shown_columns(const Table& table) {
  std::vector<TextColumn> shown;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    if (!table.shows(i)) continue;
    TextColumn& text = shown.emplace_back(TextColumn{&column, {printable(column.title)}, table.is_numeric(i)});
    for (const Row& row : table.rows) text.cells.push_back(for_people(row[i], column.unit));
  }
  return shown;
}

// Returns the keys of the columns that had to go.
std::vector<std::string> fit(std::vector<TextColumn>& columns, size_t width) {
  std::vector<std::string> dropped;
  const auto is_name = [](const TextColumn& text) {
    return text.column->unit == Unit::name || text.column->unit == Unit::description;
  };
  const auto total = [&](size_t widest_name) {
    size_t sum = 0;
    for (const TextColumn& text : columns) sum += kGap + std::min(text.width(), is_name(text) ? widest_name : width);
    return sum - kGap;
  };
  for (const Shown optional : {Shown::if_ample_room, Shown::if_room, Shown::unless_cramped}) {
    const size_t name_width = optional == Shown::unless_cramped ? kNarrowestName : kComfortableNameWidth;
    for (size_t i = columns.size(); i-- > 0 && total(name_width) > width;) {
      if (columns[i].column->shown != optional) continue;
      if (!columns[i].column->is_for_people) dropped.insert(dropped.begin(), columns[i].column->key);
      columns.erase(columns.begin() + static_cast<ptrdiff_t>(i));
    }
  }
  // The widest that every name may be.
  size_t widest_name = kNarrowestName;
  for (size_t step = std::bit_floor(width); step > 0; step /= 2) {
    if (total(widest_name + step) <= width) widest_name += step;
  }
  for (TextColumn& text : columns) {
    if (text.column->unit == Unit::name) text.cells = fit_names(text.cells, widest_name);
    if (text.column->unit != Unit::description) continue;
    for (std::string& cell : text.cells) cell = cut_to_width(cell, widest_name);
  }
  return dropped;
}

}  // namespace

std::vector<std::string> write_table(const Table& table, size_t width, std::ostream& out) {
  std::vector<TextColumn> columns = shown_columns(table);
  const size_t rows = table.rows.size();
  std::vector<std::string> dropped = fit(columns, width);
  std::vector<std::string> lines(rows + 1);
  for (const TextColumn& text : columns) {
    const size_t column_width = text.width();
    for (size_t row = 0; row <= rows; ++row) {
      const std::string padding(column_width - width_of(text.cells[row]), ' ');
      lines[row] +=
          (text.right_aligned ? padding + text.cells[row] : text.cells[row] + padding) + std::string(kGap, ' ');
    }
  }
  for (const std::string& line : lines) out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  return dropped;
}

}  // namespace ridgeline
