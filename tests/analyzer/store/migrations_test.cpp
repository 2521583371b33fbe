// Bringing a trace of an earlier release up to date. The commands would hide a failure here by sweeping it again.
#include "analyzer/store/migrations.h"

#include <gtest/gtest.h>

#include "analyzer/steps/stored_events.h"
#include "tests/analyzer/made_trace.h"

namespace ridgeline {
namespace {

TEST(Migrations, ARecordingOfFormat1NeedsNoSweep) {
  const Trace old(RIDGELINE_FIXTURES "/h100_graph.v1.profdb");
  ASSERT_FALSE(is_up_to_date(old));
  ASSERT_FALSE(needs_sweep(old));
  const StagedFile copy(fs::path(testing::TempDir()) / "migrated");
  migrate(old, copy.path(), rebuild_steps, [](std::string_view, double) {});

  const Trace migrated(copy.path());
  EXPECT_TRUE(is_up_to_date(migrated));
  const Table totals = report_on(migrated, "summary").totals.value();
  EXPECT_EQ((SqlRows{{integer(totals, "kernels"), integer(totals, "kernel_ns")}}),
            query(old, "count(*), sum(duration_ns)", "kernels"));
  const auto columns = [](const Database& database) {
    return database.integer("SELECT count(*) FROM sqlite_schema AS each, pragma_table_info(each.name)");
  };
  EXPECT_EQ(columns(migrated.database()), columns(MadeTrace().trace().database()));
}

}  // namespace
}  // namespace ridgeline
