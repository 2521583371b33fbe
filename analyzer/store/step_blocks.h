// Stores each process's steps and their totals, as blocks of records. analyzer/steps/ says what the records are.
#pragma once

#include <span>

#include "analyzer/store/rows.h"
#include "analyzer/store/sqlite.h"
#include "analyzer/store/varint.h"

namespace ridgeline {

// A record is a struct of 64-bit numbers. Zeros take no room, and small numbers of either sign little.
void append_fields(std::string& bytes, std::span<const int64_t> fields);
void read_fields(VarintReader& reader, std::span<int64_t> fields);

template <class Record>
void append_record(std::string& bytes, const Record& record) {
  append_fields(bytes, std::bit_cast<Fields<Record>>(record));
}

template <class Record>
Record read_record(VarintReader& reader) {
  Fields<Record> fields{};
  read_fields(reader, fields);
  return std::bit_cast<Record>(fields);
}

struct StepBlockKey {
  Id process;
  int64_t subject;
  // No record in the block lies beyond these.
  int64_t last_number = 0;
  int64_t last_ns = 0;
};

void create_step_blocks(const Database& empty);
void write_step_block(const Database& database, const StepBlockKey& key, std::string_view records);
// kUnknown stands for every process.
void delete_step_blocks(const Database& database, Id process);

// Gives the blocks of one process and subject in order, from the first that reaches both the key's number and its time.
class StepBlockCursor {
 public:
  StepBlockCursor(const Database& database, const StepBlockKey& first);

  // Good until the next call. Empty after the last.
  std::string_view next() { return select_.step() ? select_.blob(0) : ""; }

 private:
  Statement select_;
};

}  // namespace ridgeline
