#include "analyzer/table/render.h"

#include <fmt/ranges.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ostream>
#include <utility>

#include "analyzer/base/json.h"
#include "analyzer/base/text.h"
#include "analyzer/table/for_people.h"
#include "analyzer/table/markdown.h"
#include "analyzer/table/text_blocks.h"

namespace ridgeline {
namespace {

std::string to_json(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return printable_json(json_quoted(*text));
  if (const auto* structured = std::get_if<Structured>(&value)) return printable_json(structured->json);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* integer = std::get_if<int64_t>(&value)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&value)) return std::isfinite(*real) ? fmt::to_string(*real) : "null";
  const auto* list = std::get_if<Numbers>(&value);
  if (list == nullptr) return "null";
  std::vector<std::string> numbers;
  for (const int64_t number : *list) numbers.push_back(to_json(value_of(number)));
  return fmt::format("[{}]", fmt::join(numbers, ","));
}

std::string to_json(const std::vector<Column>& columns, const Row& row) {
  std::string object;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].is_for_people)
      object += (object.empty() ? "" : ", ") + to_json(columns[i].key) + ": " + to_json(row[i]);
  }
  return "{" + object + "}";
}

std::string quoted_if_it_holds(const std::string& text, const std::string& separators) {
  if (text.find_first_of(separators + "\"\t\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string to_csv(const Value& value) {
  if (const auto* structured = std::get_if<Structured>(&value);
      structured != nullptr && structured->json.starts_with('"')) {
    return to_csv(text_of(parsed_json(structured->json)));
  }
  const auto* given = std::get_if<std::string>(&value);
  std::string text = given != nullptr ? valid_utf8(*given) : to_json(value);
  if (given == nullptr && text == "null") return {};
  return given != nullptr ? spreadsheet_cell(std::move(text), ",;") : quoted_if_it_holds(text, ",;");
}

void write_csv(const std::vector<Column>& columns, const Row& row, std::ostream& out) {
  const char* separator = "";
  for (size_t i = 0; i < row.size(); ++i) {
    if (!columns[i].is_for_people) out << std::exchange(separator, ",") << to_csv(row[i]);
  }
  out << '\n';
}

}  // namespace

std::string spreadsheet_cell(std::string text, const std::string& separators) {
  // Inside quotes, these two are a cell's own.
  text = printable(text, "\t\n");
  if (text.find_first_of("=+-@\t") == 0) text.insert(0, "'");
  return quoted_if_it_holds(text, separators);
}

std::string as_json_array(const Table& table) {
  std::vector<std::string> objects;
  for (const Row& row : table.rows) objects.push_back(to_json(table.columns, row));
  return fmt::format("[{}]", fmt::join(objects, ", "));
}

std::string as_json_object(const Table& table) { return to_json(table.columns, table.rows.at(0)); }

RowStream::RowStream(const std::vector<Column>& columns, Format format, std::ostream& out)
    : columns_(columns), format_(format), out_(out) {
  if (format_ == Format::json) {
    out_ << "{\"rows\": [";
    return;
  }
  Row keys;
  for (const Column& column : columns_) keys.emplace_back(column.key);
  write_csv(columns_, keys, out_);
}

void RowStream::write(const Row& row) {
  if (format_ == Format::csv) return write_csv(columns_, row, out_);
  out_ << (std::exchange(is_first_, false) ? "\n  " : ",\n  ") << to_json(columns_, row);
}

void RowStream::finish(const std::optional<Table>& totals, const std::vector<Warning>& warnings, std::ostream& aside,
                       const Sections& sections) {
  if (format_ == Format::csv) {
    for (const Warning& warning : warnings) aside << for_people(warning) << '\n';
    return;
  }
  out_ << (is_first_ ? "]" : "\n ]");
  if (totals) out_ << ",\n \"totals\": " << as_json_object(*totals);
  for (const auto& [key, json] : sections) out_ << ",\n " << json_quoted(key) << ": " << json;
  out_ << ",\n \"warnings\": [";
  for (const Warning& warning : warnings) {
    const std::string message = warning.detail.empty() ? warning.message : warning.message + " " + warning.detail;
    out_ << (&warning == warnings.data() ? "\n  " : ",\n  ")
         << to_json({{"code"}, {"count"}, {"is_loss"}, {"message"}},
                    {warning.code, warning.count, warning.is_loss, message});
  }
  out_ << (warnings.empty() ? "]}\n" : "\n ]}\n");
}

void render(const Report& report, Format format, size_t width, std::ostream& out, std::ostream& aside) {
  if (format == Format::text) return write_text(report, width, out);
  if (format == Format::markdown) return write_markdown(report, out);
  const Table& table = format == Format::csv && report.is_about_totals ? *report.totals : report.table;
  RowStream stream(table.columns, format, out);
  for (const Row& row : table.rows) stream.write(row);
  stream.finish(report.totals, report.warnings, aside, report.sections);
}

size_t terminal_width(int descriptor, size_t fallback) {
  constexpr size_t kNarrowest = 40;
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) return std::max<size_t>(size.ws_col, kNarrowest);
  const char* columns = std::getenv("COLUMNS");
  const long given = columns != nullptr ? std::strtol(columns, nullptr, 10) : 0;
  return given > 0 ? std::max<size_t>(given, kNarrowest) : fallback;
}

}  // namespace ridgeline
