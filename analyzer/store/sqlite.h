// SQLite with ownership and exceptions. The number kUnknown and the value NULL stand for each other.
#pragma once

#include <array>
#include <bit>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "analyzer/base/files.h"
#include "schemas/vocabulary.h"

struct sqlite3;
struct sqlite3_stmt;

namespace ridgeline {

// A struct made only of 64-bit numbers, as the columns of a table.
template <class Row>
using Fields = std::array<int64_t, sizeof(Row) / sizeof(int64_t)>;

// The position of its one field that is no integer, if it has one.
template <class Row>
constexpr size_t real_field_of() {
  if constexpr (requires { Row::kRealField; }) return Row::kRealField;
  return sizeof(Row);
}

struct Blob {
  std::string_view bytes;
};

class Database;

class Statement {
 public:
  Statement(const Database& database, std::string_view sql);

  // Starts the statement afresh with these parameters. Text and blobs are copied.
  template <class... Values>
  Statement& with(const Values&... values) {
    reset();
    (bind(values), ...);
    return *this;
  }
  void reset();
  // Each binds the next parameter or parameters.
  void bind(int64_t value);

  void bind(std::string_view text);
  void bind(Blob blob);
  template <size_t kCount>
  void bind(const std::array<int64_t, kCount>& values) {
    for (const int64_t value : values) bind(value);
  }

  // Moves to the next row; false after the last.
  bool step();

  [[nodiscard]] int64_t integer(int column) const;
  [[nodiscard]] double real(int column) const;
  [[nodiscard]] std::string_view text(int column) const;
  [[nodiscard]] std::string_view blob(int column) const;
  template <class Row>
  [[nodiscard]] Row row(int first_column = 0) const {
    Fields<Row> fields{};
    for (size_t i = 0; i < fields.size(); ++i, ++first_column) {
      fields[i] = i == real_field_of<Row>() ? std::bit_cast<int64_t>(real(first_column)) : integer(first_column);
    }
    return std::bit_cast<Row>(fields);
  }

  [[nodiscard]] sqlite3_stmt* handle() const { return statement_.get(); }

 private:
  const Database* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  int bound_ = 0;
};

// Takes no locks, which network file systems get wrong. A file has one writer, and readers only once it is finished.
class Database {
 public:
  enum class Access { read, write };

  Database(fs::path path, Access access);
  // A private one, which spills to a temporary file and is gone once it is closed.
  Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database() = default;

  void execute(const std::string& sql) const;
  // The first column of the first row, or kUnknown.
  [[nodiscard]] int64_t integer(std::string_view sql) const;

  // While this returns true, statements fail soon after they start. It is called on the thread that runs them.
  void interrupt_when(std::function<bool()> is_unwanted) const;

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] sqlite3* handle() const { return database_.get(); }
  // Throws the connection's last error in the user's terms.
  [[noreturn]] void fail() const;
  [[noreturn]] void fail_as_damaged(std::string_view reason) const;

 private:
  fs::path path_;
  Access access_;
  mutable std::function<bool()> is_unwanted_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

// Whether a file that starts with these bytes is a database.
constexpr bool is_sqlite(std::string_view start) { return start.starts_with("SQLite format 3"); }

// "(?,?,?)"
std::string placeholders(size_t count);

fs::path journal_path(const fs::path& database);

}  // namespace ridgeline
