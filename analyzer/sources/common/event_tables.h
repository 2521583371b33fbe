// Reads the event tables of another profiler's database.
#pragma once

#include "analyzer/base/progress.h"
#include "analyzer/base/time_range.h"
#include "analyzer/sources/common/foreign_table.h"
#include "analyzer/store/header.h"

namespace ridgeline {

struct EventTable {
  std::string name;
  std::vector<std::string> columns;  // the start, the end, and then any others
  std::function<void(const Statement&)> add;
};

constexpr bool is_possible_time(int64_t time_ns) { return time_ns > -kLargestTimeNs / 4 && time_ns < kLargestTimeNs; }

// A row whose times are impossible is counted and skipped.
inline void read_event_tables(const Database& database, const std::vector<EventTable>& tables, Header& header,
                              const ImportProgress& progress) {
  double all_rows = 0;
  for (const EventTable& table : tables) {
    if (has_table(database, table.name))
      all_rows += static_cast<double>(database.integer("SELECT count(*) FROM " + table.name));
  }
  int64_t rows = 0;
  for (const EventTable& table : tables) {
    for_each_row(database, table.name, table.columns, [&](const Statement& row) {
      if (rows++ % kEventsBetweenReports == 0) progress("reading", static_cast<double>(rows) / all_rows);
      if (!is_possible_time(row.integer(0)) || !is_possible_time(value_or(row.integer(1), 0)))
        return header.count(Anomaly::damaged_events);
      table.add(row);
    });
  }
}

constexpr int64_t size_or_unknown(int64_t size) { return size >= 0 && size < kLargestTimeNs ? size : kUnknown; }

}  // namespace ridgeline
