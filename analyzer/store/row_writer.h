#pragma once

#include <memory>
#include <span>

#include "analyzer/store/sqlite.h"

namespace ridgeline {

// Inserts rows from memory, which SQLite reads as a virtual table: that is faster than binding their values. A row
// replaces an earlier one with the same key.
class RowWriter {
 public:
  struct Rows {
    std::span<const std::byte> bytes;  // eight for each field
    size_t fields = 0;
    size_t real_field = 0;
  };

  RowWriter(const Database& database, const std::string& table, size_t fields, size_t real_field);

  void insert(std::span<const std::byte> rows);

 private:
  std::unique_ptr<Rows> rows_;
  Statement insert_;
};

}  // namespace ridgeline
