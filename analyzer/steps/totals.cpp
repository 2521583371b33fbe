#include "analyzer/steps/totals.h"

#include <algorithm>
#include <cmath>

#include "analyzer/base/stable_sort.h"

namespace ridgeline {
namespace {

constexpr size_t kSampledSteps = 128;
// Beyond this, medians are within 1%.
constexpr int64_t kMostExactLengths = 200'000;

void add_length(Distribution& lengths, int64_t ns) {
  if (lengths.count == kMostExactLengths) {
    for (const int64_t earlier : std::exchange(lengths, {}).values) lengths.add(earlier, Precision::bucketed);
  }
  lengths.add(ns,
              lengths.count < kMostExactLengths && lengths.buckets.empty() ? Precision::exact : Precision::bucketed);
}

double size_of(const Step& step) { return static_cast<double>(step.ledger.span_ns()) + 1; }

// Four to each doubling.
int class_of(const Step& step) {
  const auto size = static_cast<uint64_t>(step.ledger.span_ns());
  const int shift = std::max(0, static_cast<int>(std::bit_width(size)) - 3);
  return 4 * shift + static_cast<int>(size >> shift);
}

// Priority sampling, after Duffield, Lund and Thorup. Chance comes from the step's number, so reports are repeatable.
double priority_of(const Step& step) {
  const uint64_t chance = combined_hash(combined_hash(step.number, 1), 1) >> 11;
  return size_of(step) / std::ldexp(static_cast<double>(chance + 1), -53);
}

}  // namespace

int64_t GroupTotals::mean(int64_t total) const {
  return std::llround(static_cast<double>(total) / static_cast<double>(count));
}

std::optional<double> GroupTotals::tokens_per_second() const {
  const int64_t ns = unrecorded_usual_ns();
  if (steps_with_tokens < count || ns <= 0) return std::nullopt;
  return 1e9 * static_cast<double>(tokens) / static_cast<double>(count) / static_cast<double>(ns);
}

void StepAdder::add(const Step& step) {
  if (step.part == 0 && (step.is_step() || step.run.to > step.run.from)) {
    PhaseTotal& phase = run_.phases.at(static_cast<size_t>(step.phase()));
    phase.count += std::exchange(last_phase_, step.phase()) != step.phase() || step.is_step() ? 1 : 0;
    accumulate(phase.total_ns, step.run.to - step.run.from);
    accumulate(run_.warm_up_ns.at(static_cast<size_t>(step.warm_up)), step.warm_up_ns);
    run_.steps += step.is_step() ? 1 : 0;
  }
  if (!step.is_step()) return;
  ++run_.rows;
  run_.finders |= int64_t{1} << step.finder;
  run_.devices = std::max(run_.devices, step.part + 1);
  run_.ledger.add(step.ledger);
  Group& group = groups_[{step.activity, step.kind, step.device}];
  GroupTotals& totals = group.totals;
  if (!step.is_steady()) {
    ++totals.warm_up_steps;
    return;
  }
  if (++totals.count == 1) totals.first = step;
  totals.last = step;
  if (step.ledger.span_ns() > totals.slowest.back().ledger.span_ns()) {
    totals.slowest.back() = step;
    sort_stably(totals.slowest, std::greater{}, size_of);
  }
  totals.ledger.add(step.ledger);
  accumulate(totals.launches, step.launches);
  accumulate(totals.tokens, step.tokens);
  accumulate(totals.padding, step.padding);
  totals.steps_with_tokens += step.tokens > 0 ? 1 : 0;
  accumulate(totals.recording_ns, step.recording_ns);
  add_length(group.lengths, step.ledger.span_ns());
  add_length(group.unrecorded_lengths, step.ledger.span_ns() - step.recording_ns);

  ++group.counts_by_class[class_of(step)];
  std::vector<Candidate>& candidates = group.candidates;
  const double priority = priority_of(step);
  if (candidates.size() == kSampledSteps) {
    if (priority <= candidates.front().priority) return;
    std::ranges::pop_heap(candidates, std::greater{}, &Candidate::priority);
    candidates.pop_back();
  }
  candidates.push_back({priority, step});
  std::ranges::push_heap(candidates, std::greater{}, &Candidate::priority);
}

StepGroup StepAdder::finish(Group& group) {
  StepGroup done{group.totals};
  done.median_ns = std::llround(group.lengths.median().value_or(0));
  done.unrecorded_median_ns = std::llround(group.unrecorded_lengths.median().value_or(0));
  done.p95_ns = std::llround(group.lengths.at_rank((95 * done.count + 99) / 100 - 1));
  // Each class of length gets its true count. One without a step in the sample goes to the next that has one.
  std::map<int, std::pair<double, double>> classes;  // the steps, and those in the sample
  for (const Candidate& each : group.candidates) ++classes[class_of(each.step)].second;
  for (const auto& [length, count] : group.counts_by_class) {
    const auto next = classes.lower_bound(length);
    (next != classes.end() ? next : std::prev(next))->second.first += static_cast<double>(count);
  }
  for (const Candidate& each : group.candidates) {
    const auto [steps, sampled] = classes.at(class_of(each.step));
    done.sample.push_back({each.step, steps / sampled});
  }
  sort_stably(done.sample, {},
              [](const WeightedStep& each) { return std::pair(size_of(each.step), each.step.number); });
  return done;
}

StepTotals StepAdder::totals() && {
  const auto busy_ns = [](const Group* group) {
    return group->totals.ledger.span_ns() - group->totals.ledger[Account::idle];
  };
  std::map<std::pair<Phase, int64_t>, Group*> busiest;
  for (auto& [key, group] : groups_) {
    if (group.totals.count == 0) continue;
    Group*& best = busiest[{std::get<0>(key), std::get<1>(key)}];
    if (best == nullptr || busy_ns(&group) > busy_ns(best)) best = &group;
  }
  StepTotals all{run_};
  for (const auto& [key, group] : busiest) all.groups.push_back(finish(*group));
  sort_stably(all.groups, std::greater{}, [](const StepGroup& group) { return group.ledger.span_ns(); });
  return all;
}

}  // namespace ridgeline
