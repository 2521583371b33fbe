#include "analyzer/timeline/histogram.h"

#include "analyzer/base/text.h"
#include "analyzer/query/selection.h"

namespace ridgeline {
namespace {

constexpr int64_t kMostBins = 40;
// Stored totals have no durations by operator, so those are read one by one.
constexpr int64_t kMostEventsRead = 100'000;

struct Durations {
  Distribution times;
  std::string caption;
};

Durations durations_of_slices(const Selection& selection, const Members& members) {
  int64_t kinds = 0;
  for (const Id label : members.labels) kinds |= known(label) ? bit(selection.trace().label(label).kind) : 0;
  SliceTotals all;
  for (const auto& [key, totals] : selection.slice_totals(kinds, Medians::unneeded)) {
    if (members.labels.contains(key.label)) all.merge(totals);
  }
  return {all.duration, "Host time of " + counted(all.duration.count, "call") +
                            (all.as_operator.calls < all.calls ? ", with those nested in one another" : "")};
}

Durations durations_of_work(Timeline& timeline, const Selection& selection, const Members& members) {
  Distribution times;
  const bool is_by_path = members.work.empty() || known(members.work.begin()->path);
  bool is_cut = false;
  if (is_by_path) {
    const auto devices = std::ssize(selection.trace().header().devices);
    const int64_t most_per_lane = std::max<int64_t>(kMostEventsRead / std::max<int64_t>(devices, 1), 100);
    std::map<Id, int64_t> counts;
    for_each_match(timeline, {.members = members}, selection.filter().time, [&](const EventRef& event) {
      const bool has_room = ++counts[event.lane] <= most_per_lane;
      if (has_room) times.add(event.end - event.start, Precision::bucketed);
      is_cut = is_cut || !has_room;
      return has_room;
    });
  } else {
    for (const auto& [key, totals] : selection.work_totals(Medians::unneeded)) {
      if (members.work.contains({key.config, key.device, kUnknown})) times.merge(totals.duration);
    }
  }
  return {times, "GPU time of " + counted(times.count, "call") + (is_cut ? ", the first of each stream" : "")};
}

}  // namespace

double Histogram::position_of(double ns) const {
  const double whole = std::log((static_cast<double>(most_ns) + 1) / (static_cast<double>(least_ns) + 1));
  return whole > 0 ? std::clamp(std::log((ns + 1) / (static_cast<double>(least_ns) + 1)) / whole, 0.0, 1.0) : 0.5;
}

double Histogram::duration_at(double position) const {
  const double least = static_cast<double>(least_ns) + 1;
  return least * std::pow((static_cast<double>(most_ns) + 1) / least, position) - 1;
}

Histogram histogram_of(Timeline& timeline, const Members& members, TimeRange time) {
  const Selection selection(timeline.trace(), {time});
  const auto [times, caption] =
      members.has_slices() ? durations_of_slices(selection, members) : durations_of_work(timeline, selection, members);
  if (times.buckets.empty()) return {caption};
  Histogram histogram{caption, times.min, times.max, times.median()};
  // Bins finer than the stored buckets would show gaps that are not there.
  const int64_t bins =
      std::clamp<int64_t>((times.buckets.back().index - times.buckets.front().index + 2) / 2, 1, kMostBins);
  histogram.counts.resize(bins);
  for (const Distribution::Bucket& bucket : times.buckets) {
    const auto bin = static_cast<int64_t>(histogram.position_of(bucket.middle()) * static_cast<double>(bins));
    accumulate(histogram.counts[std::min(bin, bins - 1)], bucket.count);
  }
  return histogram;
}

}  // namespace ridgeline
