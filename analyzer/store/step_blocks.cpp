#include "analyzer/store/step_blocks.h"

#include <algorithm>

#include "schemas/trace_sql.h"

namespace ridgeline {
namespace {

constexpr size_t kFieldsPerMask = 63;

}  // namespace

void append_fields(std::string& bytes, std::span<const int64_t> fields) {
  for (size_t first = 0; first < fields.size(); first += kFieldsPerMask) {
    const std::span<const int64_t> part = fields.subspan(first, std::min(kFieldsPerMask, fields.size() - first));
    int64_t mask = 0;
    for (size_t i = 0; i < part.size(); ++i) mask |= static_cast<int64_t>(part[i] != 0) << i;
    append_varint(bytes, mask);
    for (const int64_t value : part) {
      if (value != 0) append_varint(bytes, static_cast<int64_t>(static_cast<uint64_t>(value) << 1) ^ (value >> 63));
    }
  }
}

void read_fields(VarintReader& reader, std::span<int64_t> fields) {
  for (size_t first = 0; first < fields.size(); first += kFieldsPerMask) {
    for (auto mask = static_cast<uint64_t>(reader.number()); mask != 0; mask &= mask - 1) {
      const size_t position = first + std::countr_zero(mask);
      const auto folded = static_cast<uint64_t>(reader.number());
      reader.damaged = reader.damaged || position >= fields.size();
      if (reader.damaged) return;
      fields[position] = static_cast<int64_t>(folded >> 1) ^ -static_cast<int64_t>(folded & 1);
    }
  }
}

void create_step_blocks(const Database& empty) {
  empty.execute(std::string("PRAGMA journal_mode = OFF; BEGIN;") + kTablesSql);
}

void write_step_block(const Database& database, const StepBlockKey& key, std::string_view records) {
  Statement(database, "INSERT INTO step_blocks VALUES (?,?,?,?,?)")
      .with(key.process, key.subject, key.last_number, key.last_ns, Blob{records})
      .step();
}

void delete_step_blocks(const Database& database, Id process) {
  Statement(database, "DELETE FROM step_blocks WHERE ?1 IS NULL OR process = ?1").with(process).step();
}

StepBlockCursor::StepBlockCursor(const Database& database, const StepBlockKey& first)
    : select_(database,
              "SELECT records FROM step_blocks WHERE process = ? AND subject = ? AND last_number >= ? AND last_ns >= ? "
              "ORDER BY last_number, last_ns, rowid") {
  select_.with(first.process, first.subject, first.last_number, std::max(first.last_ns, kUnknown + 1));
}

}  // namespace ridgeline
