// Rows of typed cells, and how to keep only the rows that were asked for.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "schemas/vocabulary.h"

namespace ridgeline {

using Numbers = std::vector<int64_t>;  // kUnknown for one that is unknown

// A value that programs get as JSON and people in words of its own.
struct Structured {
  std::string json;
  std::string text;

  auto operator<=>(const Structured&) const = default;
};

// std::monostate is unknown.
using Value = std::variant<std::monostate, bool, int64_t, double, std::string, Numbers, Structured>;

inline Value value_of(int64_t number) { return known(number) ? Value(number) : Value(); }
inline Value value_of(std::optional<double> number) { return number ? Value(*number) : Value(); }
inline Value value_of(const Dimensions& sizes) {
  return known(sizes[0]) ? Value(Numbers(sizes.begin(), sizes.end())) : Value();
}
inline Value text_or_unknown(std::string text) { return text.empty() ? Value() : Value(std::move(text)); }
// Unknown if the divisor is zero.
inline Value ratio(int64_t part, int64_t whole, double scale = 1) {
  return whole != 0 ? Value(scale * static_cast<double>(part) / static_cast<double>(whole)) : Value();
}

enum class Unit {
  none,
  name,         // the text that gives way when a table is too wide
  description,  // likewise, but simply cut, since rows need not differ in it
  count,
  number,
  ns,
  time,  // from the start of the trace
  bytes,
  bytes_per_s,
  flops_per_s,
  fraction,
  dimensions,
  byte_list,
};

// Which columns people see. Programs get them all.
enum class Shown { never, if_ample_room, if_room, unless_cramped, if_known, always };

struct Column {
  std::string key;
  std::string title;
  Unit unit = Unit::none;
  Shown shown = Shown::never;
  bool is_for_people = false;  // it restates other columns, so programs do not get it
};

struct Members;

struct Row : std::vector<Value> {
  using vector::vector;
  size_t item = 0;                         // its position before filtering
  std::shared_ptr<const Members> members;  // the events that it stands for, for a viewer
};

// Numbers largest first and text from A, with the unknown last even when reversed.
bool sorts_before(const Value& a, const Value& b, bool reversed);

struct RowFilter {
  std::optional<std::string> match;  // a POSIX extended regular expression, for the columns that name a row
  std::string sort;                  // a column's key; empty keeps the report's order
  bool reverse = false;
  size_t limit = 0;  // 0 keeps every row

  [[nodiscard]] bool keeps_first_rows() const { return !match && sort.empty() && !reverse; }
};

struct Table {
  std::vector<Column> columns;
  std::vector<Row> rows;
  size_t rows_past_limit = 0;
  size_t unmatched_rows = 0;

  // Whether people see the column, given room enough.
  [[nodiscard]] bool shows(size_t column) const;
  [[nodiscard]] bool is_numeric(size_t column) const;

  [[nodiscard]] std::optional<size_t> find(std::string_view key) const;
};

// Every row gives the same columns in the same order; the first one defines them.
class RowBuilder {
 public:
  RowBuilder(std::vector<Column>& columns, Row& row) : columns_(columns), row_(row) {}
  RowBuilder& add(std::string_view key, Value value, Unit unit = Unit::none, std::string_view title = {},
                  Shown shown = Shown::always);
  RowBuilder& add_for_people(std::string_view title, std::string text, Unit unit = Unit::none,
                             Shown shown = Shown::always);
  RowBuilder& stands_for(std::shared_ptr<const Members> members);

 private:
  std::vector<Column>& columns_;
  Row& row_;
};

// Adds the cells of the next row, or returns false if there is none.
using NextRow = std::function<bool(RowBuilder)>;

// Holds only the rows that may pass the filter, and asks for no more of the `count` than it must. `describe_default`
// gives an empty table its columns. Throws if the filter names a column that is not there.
Table filtered_table(size_t count, const std::function<void(RowBuilder)>& describe_default, const NextRow& next,
                     const RowFilter& filter);

// `describe(RowBuilder, item)` is also called once on a default item.
template <class Items, class Describe>
Table table_of(const Items& items, const RowFilter& filter, const Describe& describe) {
  auto item = items.begin();
  const auto next = [&](RowBuilder row) {
    describe(row, *item++);
    return true;
  };
  return filtered_table(
      items.size(), [&](RowBuilder row) { describe(row, typename Items::value_type{}); }, next, filter);
}

Table table_of_one_row(const std::function<void(RowBuilder)>& describe);

}  // namespace ridgeline
