#include "analyzer/analysis/steps/excerpt.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "analyzer/steps/stored_events.h"

namespace ridgeline {
namespace {

// Both kinds of event count, since one graph's launch may stand for thousands of kernels.
void read_until_full(const Trace& trace, int64_t most_events, Excerpt& excerpt) {
  Trace::Cursor<SliceRow> slices(trace, lanes_of_process(trace, excerpt.process, false), excerpt.time);
  Trace::Cursor<WorkRow> work(trace, lanes_of_process(trace, excerpt.process, true), excerpt.time);
  int64_t last_ns = kUnknown;
  for (int64_t events = 0; std::min(slices.next_start(), work.next_start()) != kForever; ++events) {
    const int64_t next_ns = std::min(slices.next_start(), work.next_start());
    if (events >= most_events && next_ns > last_ns) {
      excerpt.time.to = next_ns;
      return;
    }
    last_ns = next_ns;
    slices.next_start() == next_ns ? excerpt.slices.push_back(*slices.next()) : excerpt.work.push_back(*work.next());
  }
}

void read_backlog(const Trace& trace, Excerpt& excerpt) {
  for (const Id lane : lanes_of_process(trace, excerpt.process, true)) {
    for (Trace::Cursor<WorkRow> later(trace, {lane}, {excerpt.time.to});
         const std::optional<WorkRow> row = later.next();) {
      if (launch_time(*row) >= excerpt.time.to) break;
      excerpt.work.push_back(*row);
    }
  }
}

// What runs on a stream before the first work with a launch was launched before the trace began.
void date_back_backlog(int64_t trace_start_ns, Excerpt& excerpt) {
  std::map<Id, int64_t> first_launched_ns;  // by lane
  for (const WorkRow& work : excerpt.work) {
    if (known(work.launch)) first_launched_ns.try_emplace(work.lane, work.start);
  }
  for (WorkRow& work : excerpt.work) {
    const auto first = first_launched_ns.find(work.lane);
    if (first != first_launched_ns.end() && work.start < first->second)
      work.launch_lead = work.start - trace_start_ns + 1;
  }
}

}  // namespace

std::span<const SliceRow> Excerpt::slices_starting_in(TimeRange starts) const {
  return part_in<SliceRow>(slices, starts, &SliceRow::start);
}

std::span<const WorkRow> Excerpt::work_launched_in(TimeRange launches) const {
  return part_in<WorkRow>(work, launches, launch_time);
}

Excerpt read_excerpt(const Trace& trace, Id process, TimeRange time, int64_t most_events) {
  const Header& header = trace.header();
  const int64_t first_ns = first_launch_ns(trace, process);
  const bool starts_run = time.from <= header.start_ns || (time.from < first_ns && first_ns != kForever);
  Excerpt excerpt{process, time};
  trace.scan_last_before<SliceRow>(lanes_of_process(trace, process, false), time.from, [&](const SliceRow& row) {
    if (row.end() > time.from) excerpt.slices.push_back(row);
  });
  trace.scan_last_before<WorkRow>(lanes_of_process(trace, process, true), time.from, [&](const WorkRow& row) {
    if (row.end() > time.from) excerpt.work.push_back(row);
  });
  read_until_full(trace, most_events, excerpt);
  read_backlog(trace, excerpt);
  if (starts_run) date_back_backlog(header.start_ns, excerpt);
  excerpt.time.from = std::max(excerpt.time.from, header.start_ns);
  // Ids follow the order in which slices were nested.
  std::ranges::sort(excerpt.slices, {}, [](const SliceRow& row) { return std::pair(row.start, row.id); });
  std::ranges::sort(excerpt.work, {},
                    [](const WorkRow& row) { return std::tuple(launch_time(row), row.start, row.id); });
  return excerpt;
}

int64_t first_launch_ns(const Trace& trace, Id process) {
  const std::optional<WorkRow> first = Trace::Cursor<WorkRow>(trace, lanes_of_process(trace, process, true), {}).next();
  return first ? launch_time(*first) : kForever;
}

}  // namespace ridgeline
