#include "analyzer/store/migrations.h"

#include <fstream>

#include "analyzer/base/error.h"
#include "analyzer/store/derived_data.h"
#include "schemas/trace_sql.h"

namespace ridgeline {
namespace {

struct Migration {
  int64_t to_format;
  const char* sql;
  // Whether a trace of the format before has events that the sweep now treats otherwise.
  bool (*needs_sweep)(const Trace&);
};

// Format 2 knows which kernels waited for the one before, which threads waited for a backward pass, which imported
// launches lost their work, and names too long for the C++ runtime to demangle.
bool lacks_what_format_2_sweeps(const Trace& trace) {
  constexpr int64_t kLastDerivedVersion = 3;
  const Header& header = trace.header();
  const auto has = [&](const char* rows) {
    return known(trace.database().integer(fmt::format("SELECT 1 FROM {}", rows)));
  };
  return header.derived_version != kLastDerivedVersion || header.source != "recording" || header.has_operators() ||
         has("operator_levels") || has("configs JOIN strings ON strings.id = name WHERE text GLOB '_Z*'") ||
         has("work_events WHERE overlap_ns > 0");
}

constexpr std::array kMigrations{
    Migration{2,
              "ALTER TABLE slice_events ADD uncounted_gpu_ns INTEGER;"
              "ALTER TABLE work_events ADD waiting_ns INTEGER DEFAULT 0;"
              "CREATE TABLE awaited_passes (track INTEGER, waiting_track INTEGER, start INTEGER, end INTEGER);"
              "CREATE TABLE step_blocks (\n  process INTEGER, subject INTEGER, last_number INTEGER, last_ns INTEGER, "
              "records BLOB);"
              "CREATE INDEX step_blocks_in_order ON step_blocks (process, subject, last_number, last_ns);",
              lacks_what_format_2_sweeps},
};
static_assert(kMigrations.back().to_format == kFormatVersion, "a new format needs its migration");

int64_t format_of(const Trace& trace) { return trace.database().integer("PRAGMA user_version"); }

void copy_bytes(const fs::path& from, const fs::path& to) {
  std::ofstream out(to, std::ios::binary);
  out << std::ifstream(from, std::ios::binary).rdbuf();
  if (!out.flush()) throw Error("cannot write {}: {}.", to.string(), last_system_error());
}

}  // namespace

bool is_up_to_date(const Trace& trace) {
  return trace.header().derived_version == kDerivedVersion && format_of(trace) == kFormatVersion;
}

bool needs_sweep(const Trace& trace) {
  return trace.header().derived_version == kNeedsSweep || std::ranges::any_of(kMigrations, [&](const Migration& each) {
           return each.to_format > format_of(trace) && each.needs_sweep(trace);
         });
}

void migrate(const Trace& original, const fs::path& copy, StepRebuilder rebuild_steps, const ImportProgress& progress) {
  progress("copying", 0);
  copy_bytes(original.database().path(), copy);
  const Database database(copy, Database::Access::write);
  // Views are replaced by today's. No trace has a trigger of ours, and another's must not run.
  database.execute(
      "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA writable_schema = ON;"
      "DELETE FROM sqlite_schema WHERE type IN ('view', 'trigger'); PRAGMA writable_schema = RESET; BEGIN");
  for (const Migration& migration : kMigrations) {
    if (migration.to_format > format_of(original)) database.execute(migration.sql);
  }
  database.execute(fmt::format("{} PRAGMA user_version = {}; COMMIT", kViewsSql, kFormatVersion));
  if (original.header().derived_version == kDerivedVersion) return;
  // The migrated rows are read through a second connection. It needs no lock, since only other tables are written.
  const Trace migrated(copy);
  database.execute("BEGIN");
  rebuild_derived_data(migrated, database, progress);
  rebuild_steps(migrated, database);
  database.execute("COMMIT");
}

}  // namespace ridgeline
