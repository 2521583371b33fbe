#include "analyzer/analysis/ranks/waits.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>

#include "analyzer/analysis/ranks/series.h"
#include "analyzer/base/stable_sort.h"
#include "analyzer/model/jobs.h"
#include "analyzer/store/distribution.h"

namespace ridgeline {
namespace {

using Series = std::vector<TimeRange>;

constexpr int64_t kFarthestShift = 4;
constexpr int64_t kFewestToCompare = 4;
constexpr int64_t kMostCompared = 200;
// A straggler causes at least this many times its fair share of all waiting, or three quarters of it.
constexpr double kTimesItsShare = 2;
constexpr double kLeastShareOfSpan = 0.02;

// A file that states no rank takes the first that is free, as when files are imported together.
void number_ranks(std::vector<RankResult>& ranks) {
  std::set<int64_t> taken;
  for (const RankResult& each : ranks) taken.insert(each.rank);
  int64_t free = 0;
  for (RankResult& each : ranks) {
    while (taken.contains(free)) ++free;
    if (!known(each.rank) && ranks.size() > 1) each.rank = free++;
  }
  sort_stably(ranks, {}, &RankResult::rank);
}

// How unevenly the ends of two series differ, if `own[i + shift]` is `reference[i]`.
std::optional<double> unevenness(const Series& reference, const Series& own, int64_t shift) {
  Distribution changes;
  const int64_t first = std::max<int64_t>(0, -shift);
  for (int64_t i = first + 1; i < std::min({std::ssize(reference), std::ssize(own) - shift, first + kMostCompared});
       ++i)
    changes.add(std::abs((own[i + shift].to - own[i + shift - 1].to) - (reference[i].to - reference[i - 1].to)),
                Precision::exact);
  return changes.count >= kFewestToCompare ? changes.median() : std::nullopt;
}

// A collective ends on every rank at once. So series that were cut differently line up where their ends keep one
// distance, whatever the hosts' clocks say.
int64_t shift_of(const Series& reference, const Series& own) {
  int64_t best = 0;
  double least = unevenness(reference, own, 0).value_or(0) / 2;
  const int64_t spare = std::ssize(own) - std::ssize(reference);
  for (int64_t shift = std::min<int64_t>(spare, 0) - kFarthestShift;
       shift <= std::max<int64_t>(spare, 0) + kFarthestShift && shift < kMostCompared * 8; ++shift) {
    if (const std::optional<double> each = unevenness(reference, own, shift); each && *each < least)
      std::tie(best, least) = std::pair(shift, *each);
  }
  return best;
}

struct Participant {
  size_t rank;
  const Series* series;
  int64_t shift;
};

// The rank that comes last spends least time in it, and the others' extra time is waiting.
// Returns that rank's position, unless some rank lacks the collective.
std::optional<size_t> add_collective(const std::vector<Participant>& group, int64_t index, Waits& waits,
                                     std::vector<int64_t>& leads) {
  std::vector<std::pair<int64_t, size_t>> lengths;
  for (const Participant& each : group) {
    if (index + each.shift < 0 || index + each.shift >= std::ssize(*each.series)) return std::nullopt;
    const TimeRange& time = (*each.series)[index + each.shift];
    lengths.emplace_back(time.to - time.from, each.rank);
  }
  std::ranges::partial_sort(lengths, lengths.begin() + 2);
  const auto [least_ns, last] = lengths[0];
  ++waits.collectives;
  ++waits.ranks[last].times_last;
  accumulate(leads[last], lengths[1].first - least_ns);
  for (const auto& [length_ns, rank] : lengths) {
    Waits::Rank& own = waits.ranks[rank];
    accumulate(own.wait_ns = value_or(own.wait_ns, 0), length_ns - least_ns);
    accumulate(own.wait_by_rank[waits.ranks[last].result.rank], length_ns - least_ns);
    accumulate(waits.ranks[last].caused_ns, length_ns - least_ns);
  }
  return last;
}

Meeting meeting_of(const std::vector<Participant>& group, int64_t index, const Waits& waits, size_t last) {
  Meeting meeting{.last_rank = waits.ranks[last].result.rank};
  // As in every other report on several files, a time counts from the earliest of their origins.
  const int64_t earliest_ns = std::ranges::min(
      std::views::transform(waits.ranks, [](const Waits::Rank& each) { return each.result.origin_unix_ns; }));
  for (const Participant& each : group) {
    const RankResult& result = waits.ranks[each.rank].result;
    const int64_t lag_ns = earliest_ns > 0 ? result.origin_unix_ns - earliest_ns : 0;
    const TimeRange own = (*each.series)[index + each.shift];
    meeting.times[result.rank] = {own.from + lag_ns, own.to + lag_ns};
  }
  return meeting;
}

std::optional<Waits::Straggler> straggler_of(const Waits& waits, const std::vector<int64_t>& leads) {
  const auto worst = std::ranges::max_element(waits.ranks, {}, &Waits::Rank::caused_ns);
  double all_ns = 0;
  int64_t most_exposed_ns = 0;
  for (const Waits::Rank& each : waits.ranks) {
    all_ns += static_cast<double>(each.caused_ns);
    if (&each != &*worst)
      most_exposed_ns = std::max(most_exposed_ns, value_or(each.result.exposed_ns, each.result.communication_ns));
  }
  const auto count = static_cast<double>(waits.ranks.size());
  const auto caused_ns = static_cast<double>(worst->caused_ns);
  if (caused_ns < std::min(0.75, kTimesItsShare / count) * all_ns ||
      caused_ns <= kLeastShareOfSpan * (count - 1) * static_cast<double>(worst->result.span_ns) ||
      static_cast<double>(leads[worst - waits.ranks.begin()]) <=
          kLeastShareOfSpan * static_cast<double>(worst->result.span_ns))
    return std::nullopt;
  return Waits::Straggler{worst->result.rank, worst->times_last, caused_ns / all_ns,
                          std::min(leads[worst - waits.ranks.begin()], most_exposed_ns)};
}

}  // namespace

Waits waits_of(std::vector<RankResult> results, const MeetingVisitor& visit) {
  number_ranks(results);
  Waits waits;
  std::set<int64_t> numbers;
  int64_t world_size = kUnknown;
  for (RankResult& result : results) {
    numbers.insert(result.rank);
    world_size = std::max(world_size, result.world_size);
    waits.ranks.push_back({std::move(result)});
  }
  waits.missing_ranks = missing_ranks(numbers, world_size);
  std::map<std::string_view, std::vector<Participant>> groups;
  for (size_t i = 0; i < waits.ranks.size(); ++i) {
    for (const auto& [kind, series] : waits.ranks[i].result.collectives) {
      std::vector<Participant>& group = groups[kind];
      group.push_back({i, &series, group.empty() ? 0 : shift_of(*group[0].series, series)});
    }
  }
  std::vector<int64_t> leads(waits.ranks.size());
  for (const auto& [kind, group] : groups) {
    if (kind.starts_with(kUnaddressedMessages) && (group.size() > 2 || waits.missing_ranks)) continue;
    for (int64_t index = 0; group.size() > 1 && index < std::ssize(*group[0].series); ++index) {
      const std::optional<size_t> last = add_collective(group, index, waits, leads);
      if (last && visit) visit(kind, meeting_of(group, index, waits, *last));
    }
  }
  if (waits.collectives > 0 && !waits.missing_ranks) waits.straggler = straggler_of(waits, leads);
  return waits;
}

}  // namespace ridgeline
