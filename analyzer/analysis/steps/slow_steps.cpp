#include "analyzer/analysis/steps/slow_steps.h"

#include <algorithm>
#include <tuple>

#include "analyzer/base/stable_sort.h"

namespace ridgeline {
namespace {

constexpr double kSlowness = 1.25;

SlowStep against_median(const Step& step, const Step& median) {
  SlowStep slow{&step, step.ledger.span_ns() - median.ledger.span_ns(), {}, step.recording_ns - median.recording_ns};
  // The ledger has the profiler's time under the host's work.
  if (2 * slow.cause_ns > slow.excess_ns) return slow;
  slow.cause_ns = 0;
  const auto consider = [&](auto cause) {
    const int64_t more_ns = step.ledger[cause] - median.ledger[cause];
    if (more_ns > slow.cause_ns) std::tie(slow.cause, slow.cause_ns) = std::pair(cause, more_ns);
  };
  for (const Account account : {Account::compute, Account::communication, Account::copy}) consider(account);
  for (size_t i = 0; i < kIdleCauseNames.size(); ++i) consider(static_cast<IdleCause>(i));
  return slow;
}

}  // namespace

std::vector<SlowStep> slow_steps_of(const StepTotals& totals) {
  std::vector<SlowStep> slow;
  for (const StepGroup& group : totals.groups) {
    if (group.count < std::ssize(group.slowest)) continue;
    const auto median = std::ranges::min_element(group.sample, {}, [&](const WeightedStep& each) {
      return std::abs(each.step.ledger.span_ns() - group.median_ns);
    });
    for (const Step& step : group.slowest) {
      if (step.ledger.span_ns() > share_of(group.median_ns, kSlowness))
        slow.push_back(against_median(step, median->step));
    }
  }
  sort_stably(slow, std::greater{}, &SlowStep::excess_ns);
  slow.erase(slow.begin() + std::min<ptrdiff_t>(std::ssize(slow), kSlowestSteps), slow.end());
  return slow;
}

}  // namespace ridgeline
