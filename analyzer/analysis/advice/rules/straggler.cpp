// The other ranks wait for one.

#include "analyzer/analysis/advice/findings.h"
#include "analyzer/analysis/ranks/rank_result.h"
#include "analyzer/analysis/ranks/waits.h"

namespace ridgeline {
namespace {

// It looks at as many of the first steps as a quick answer can afford.
Finding find_straggler(const ProcessSteps& run) {
  constexpr int64_t kMostEvents = 200'000;
  const Trace& trace = run.trace();
  const StepGroup& steady = *run.main();
  if (!has_several_ranks(trace)) return {};
  const int64_t all = steady.last.number - steady.first.number + 1;
  const int64_t steps =
      std::clamp<int64_t>(kMostEvents / std::max<int64_t>(steady.last.events, 1), 1, std::max<int64_t>(all, 1));
  const int64_t from_ns = steady.first.time.from;
  const TimeRange time{from_ns,
                       steps >= all ? steady.last.time.to : from_ns + steps * steady.mean(steady.ledger.span_ns())};
  const Waits waits = waits_of(rank_results(trace, time, false));
  if (!waits.straggler) return {};
  // Fewer line up than a rank has, if the hosts' clocks differ.
  int64_t collectives = 0;
  for (const auto& [kind, series] : waits.ranks[0].result.collectives) collectives += std::ssize(series);
  const double share_lined_up =
      std::min(1.0, static_cast<double>(waits.collectives) / static_cast<double>(std::max<int64_t>(collectives, 1)));
  const Waits::Straggler& late = *waits.straggler;
  return {.saving_ns = static_cast<double>(late.lead_ns) / share_lined_up / static_cast<double>(steps),
          .facts = {{"rank", fact::id(late.rank)}, {"times_last", fact::count(late.times_last)}},
          .members = {.time = steady.first.time}};
}

}  // namespace

Rule straggler_rule() { return {.in_run = find_straggler}; }

}  // namespace ridgeline
