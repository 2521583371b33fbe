// The events that a filter selects, and their totals. Whole tiles come from the file; only the edges are scanned.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "analyzer/base/time_range.h"
#include "analyzer/store/keys.h"
#include "analyzer/store/totals.h"
#include "analyzer/store/trace.h"

namespace ridgeline {

struct Filter {
  TimeRange time;
  // Only what happened inside, or was launched inside, ranges of this name, or a backward pass that they wait for.
  std::optional<std::string> range;
  // Only these parts of the time, if there are any. They are sorted and disjoint.
  std::vector<TimeRange> parts;
  // The time was chosen on a timeline. Steps and operators then count where the GPU runs them, however far ahead of it
  // the host is.
  bool is_as_drawn = false;
};

// Medians are exact for up to this many selected events, and within 1% beyond.
inline constexpr int64_t kMostEventsForExactMedians = 1'000'000;

enum class Medians { unneeded, needed };

struct DeviceTime {
  int64_t busy_ns = 0;
  int64_t first_start = kForever;
  int64_t last_end = kUnknown;
  int64_t unselected_ns = 0;  // between those two

  [[nodiscard]] int64_t span_ns() const { return known(last_end) ? last_end - first_start - unselected_ns : 0; }
};

class Selection {
 public:
  // Throws if the filter names a range that the trace lacks.
  Selection(const Trace& trace, Filter filter);

  [[nodiscard]] const Trace& trace() const { return trace_; }
  [[nodiscard]] const Filter& filter() const { return filter_; }
  // The part of the trace's time that is selected.
  [[nodiscard]] int64_t wall_ns() const;

  [[nodiscard]] TotalsMap<WorkTotals> work_totals(Medians medians) const;
  // Has at least the labels of these kinds, given as bits.
  [[nodiscard]] TotalsMap<SliceTotals> slice_totals(int64_t kinds, Medians medians) const;
  [[nodiscard]] TotalsMap<IndirectWorkTotals> indirect_work_totals() const;
  [[nodiscard]] TotalsMap<PathTotals> path_totals() const;
  [[nodiscard]] TotalsMap<SampledTotals> sampled_totals() const;
  // Tells how many launches had each set of arguments. A set may come several times, since all might not fit in memory.
  using ArgumentsVisitor = std::function<void(const ArgumentsKey&, int64_t calls)>;
  void for_each_set_of_arguments(const ArgumentsVisitor& visit) const;
  // Memory is selected by time alone.
  [[nodiscard]] TotalsMap<MemoryTotals> memory_totals() const;
  // Clipped to the selected time. `work` is from work_totals.
  [[nodiscard]] std::map<Id, DeviceTime> device_times(const TotalsMap<WorkTotals>& work) const;

  [[nodiscard]] bool selects(const SliceRow& row) const;
  [[nodiscard]] bool selects(const WorkRow& row) const;
  // Whether a selected range of this process overlaps the time.
  [[nodiscard]] bool has_range_in(Id process, TimeRange time) const;
  // The labels of operators that hold a selected range, by the ids of their calls. Only part of their work is selected,
  // so none of it counts as theirs.
  [[nodiscard]] std::map<Id, Id> operators_around_ranges() const;

  // Visits, for each stream, the work that starts before `time_ns` and ends after it.
  void for_each_running_at(int64_t time_ns, const std::function<void(const WorkRow&)>& visit) const;

 private:
  using Intervals = std::vector<TimeRange>;  // sorted and disjoint

  void find_ranges(const std::string& name);
  void add_awaited_passes();
  [[nodiscard]] bool in_range(Id lane, int64_t time_ns) const;
  [[nodiscard]] bool in_range(const WorkRow& row) const;
  [[nodiscard]] bool in_parts(int64_t time_ns) const;
  [[nodiscard]] Intervals parts_of(TimeRange time) const;
  template <class Totals, class Row, class Add>
  TotalsMap<Totals> totals(const std::vector<Id>& lanes, Medians medians, const Add& add) const;
  [[nodiscard]] std::map<Id, DeviceTime> device_times_in_ranges() const;

  const Trace& trace_;
  Filter filter_;
  std::map<Id, Intervals> ranges_by_track_;
  std::map<Id, Intervals> ranges_by_process_;  // async ranges cover every thread
  TimeRange ranges_extent_;                    // with their GPU work
};

}  // namespace ridgeline
