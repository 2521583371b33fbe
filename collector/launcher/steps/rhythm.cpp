#include "collector/launcher/steps/rhythm.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace ridgeline::launcher {
namespace {

constexpr int64_t kSecondNs = 1'000'000'000;
constexpr uint64_t kBeatsOfWarmUp = 2;
constexpr size_t kMostIntervals = 2048;
// Long steps make up for being few.
constexpr int64_t kFewestIntervals = 8, kFewestLongIntervals = 4, kLongTimeNs = 10 * kSecondNs;
constexpr double kFirstTolerance = 0.03;
constexpr double kEvenSpread = 0.25, kLeastEvenShare = 0.6, kLeastShareOfTime = 0.6;

}  // namespace

void Rhythm::catch_up(const spool::Beats::Series& series) {
  const uint64_t count = series.count.load(std::memory_order_acquire);
  if (count <= count_) return;
  // The oldest may be overwritten while they are read.
  const uint64_t kept = series.times_ns.size() / 2;
  for (uint64_t number = std::max({count_, kBeatsOfWarmUp + 1, count - std::min(count, kept)}); number < count;
       ++number) {
    const int64_t from_ns = series.time_of(number - 1), ns = series.time_of(number) - from_ns;
    if (ns > 0 && series.count - number < series.times_ns.size() - 1) intervals_.push_back({number, from_ns, ns});
  }
  while (intervals_.size() > kMostIntervals) intervals_.pop_front();
  source_ = series.source;
  count_ = count;
  last_ns_ = series.time_of(count - 1);
  first_ns_ = value_or(first_ns_, last_ns_);
}

bool Rhythm::is_alive(int64_t now_ns) const {
  // A program may compile or validate between making its optimiser and using it.
  const int64_t patience_ns = spool::marks_steps(source_) ? 30 * kSecondNs : 2 * kSecondNs;
  return count_ > 0 && now_ns - last_ns_ < std::max(patience_ns, intervals_.empty() ? 0 : 3 * intervals_.back().ns);
}

int64_t Rhythm::median_of(const Position& first, const Position& last) {
  std::vector<int64_t> lengths;
  std::transform(first, last, std::back_inserter(lengths), [](const Interval& each) { return each.ns; });
  std::ranges::sort(lengths);
  return (lengths[(lengths.size() - 1) / 2] + lengths[lengths.size() / 2]) / 2;
}

std::optional<Pace> Rhythm::steady_pace(int64_t now_ns, int64_t last_load_ns) const {
  const auto last = intervals_.end();
  auto first = last;
  const auto is_enough = [&] {
    const int64_t span_ns = first != last ? last_ns_ - first->from_ns : 0;
    return span_ns >= kSecondNs && last - first >= (span_ns >= kLongTimeNs ? kFewestLongIntervals : kFewestIntervals);
  };
  while (first != intervals_.begin() && !is_enough()) --first;
  if (!is_enough()) return std::nullopt;
  const Pace pace{median_of(first, last), static_cast<int64_t>(count_ - first->number)};
  if (now_ns - last_ns_ > 2 * pace.period_ns + kSecondNs / 10) return std::nullopt;
  const auto period = static_cast<double>(pace.period_ns), beats = static_cast<double>(pace.beats);
  // Steps that vary for good would never agree, so each further stretch of them widens the tolerance.
  const double tolerance = kFirstTolerance * static_cast<double>(count_ - kBeatsOfWarmUp) / beats;
  const auto middle = first + (last - first) / 2;
  if (std::abs(static_cast<double>(median_of(first, middle) - median_of(middle, last))) > tolerance * period)
    return std::nullopt;
  if (spool::marks_steps(source_)) return pace;
  // Setting a model up can be a loop too, but one that keeps compiling.
  if (last_load_ns > first->from_ns) return std::nullopt;
  const auto even = static_cast<double>(std::count_if(first, last, [&](const Interval& each) {
    return std::abs(static_cast<double>(each.ns) - period) <= kEvenSpread * period;
  }));
  // Beats that come in bursts are a part of a step, or launches that run ahead of the GPU.
  const bool fill_the_time = period * beats >= kLeastShareOfTime * static_cast<double>(last_ns_ - first->from_ns);
  return even >= kLeastEvenShare * static_cast<double>(last - first) && fill_the_time ? std::optional(pace)
                                                                                      : std::nullopt;
}

std::optional<Pace> Rhythm::pace_between(int64_t from_ns, int64_t to_ns) const {
  const auto first = std::ranges::lower_bound(intervals_, from_ns, {}, &Interval::from_ns);
  const auto last =
      std::find_if(first, intervals_.end(), [&](const Interval& each) { return each.from_ns + each.ns > to_ns; });
  return first != last ? std::optional(Pace{median_of(first, last), last - first}) : std::nullopt;
}

}  // namespace ridgeline::launcher
