#include "analyzer/analysis/diff/pairing.h"

#include <algorithm>
#include <map>

#include "analyzer/steps/events.h"

namespace ridgeline {
namespace {

// With fewer, neither an order nor an outlier can be told from chance.
constexpr int64_t kFewestToJudge = 8;
// Positions must explain this much of the error, or they would win by chance.
constexpr double kGainOfPositions = 0.7;
// So few can never be shown to be a change, and they would only hide one.
constexpr size_t kMostOutliers = 2;

template <class Key>
std::vector<StepMatch> matches_by(const Pairing& pairing, const Key& key_of) {
  std::map<std::pair<int64_t, int64_t>, StepMatch> by_key;
  for (size_t i = 0; i < pairing.before.size(); ++i) by_key[key_of(pairing.before[i])].before.push_back(i);
  for (size_t i = 0; i < pairing.after.size(); ++i) by_key[key_of(pairing.after[i])].after.push_back(i);
  std::vector<StepMatch> matches;
  for (auto& [key, match] : by_key) {
    if (!match.before.empty() && !match.after.empty()) matches.push_back(std::move(match));
  }
  return matches;
}

// One side's steps that take far longer than their matches in the other run would have it.
int64_t remove_outliers(Pairing& pairing, bool of_before) {
  constexpr double kScale = 1e6;
  const auto own = of_before ? &StepMatch::before : &StepMatch::after;
  const auto other = of_before ? &StepMatch::after : &StepMatch::before;
  const std::vector<ComparedStep>& steps = of_before ? pairing.before : pairing.after;
  std::vector<size_t> positions;
  std::vector<int64_t> ratios;
  for (const StepMatch& match : pairing.matches) {
    std::vector<int64_t> lengths;
    for (const size_t i : match.*other)
      lengths.push_back(static_cast<int64_t>((of_before ? pairing.after : pairing.before)[i].step_ns));
    const auto usual_ns = static_cast<double>(lower_median(lengths) + 1);
    for (const size_t i : match.*own) {
      positions.push_back(i);
      ratios.push_back(static_cast<int64_t>(kScale * std::min(steps[i].step_ns / usual_ns, kScale)));
    }
  }
  const int64_t usual = lower_median(ratios);
  const int64_t limit = usual + std::max(usual / 2, 4 * (quantile_of(ratios, 0.75) - quantile_of(ratios, 0.25)));
  std::vector<size_t> outliers;
  for (size_t i = 0; i < ratios.size(); ++i) {
    if (ratios[i] > limit) outliers.push_back(positions[i]);
  }
  if (std::ssize(ratios) < kFewestToJudge || outliers.size() > kMostOutliers) return 0;
  for (StepMatch& match : pairing.matches)
    std::erase_if(match.*own, [&](size_t i) { return std::ranges::count(outliers, i) > 0; });
  std::erase_if(pairing.matches, [&](const StepMatch& match) { return (match.*own).empty(); });
  return std::ssize(outliers);
}

}  // namespace

Pairing::Pairing(std::vector<ComparedStep> steps_before, std::vector<ComparedStep> steps_after)
    : before(std::move(steps_before)), after(std::move(steps_after)) {
  // A longer run of the same program has steps that the shorter lacks.
  const auto cover_most = [&] {
    return 2 * steps_used(&StepMatch::before) > std::ssize(before) ||
           2 * steps_used(&StepMatch::after) > std::ssize(after);
  };
  matches = matches_by(*this, [](const ComparedStep& each) { return std::pair(each.kind, each.input_sizes); });
  if (cover_most()) {
    basis = PairedBy::input_sizes;
  } else {
    matches = matches_by(*this, [](const ComparedStep& each) { return std::pair<int64_t, int64_t>(each.kind, 0); });
  }
  if (!cover_most()) matches = matches_by(*this, [](const ComparedStep&) { return std::pair<int64_t, int64_t>(); });

  const auto value = estimate(&ComparedStep::gpu_ns).before > 0 ? &ComparedStep::gpu_ns : &ComparedStep::step_ns;
  const double error = estimate(value).error;
  std::vector<StepMatch> others = std::exchange(matches, matches_by(*this, [](const ComparedStep& each) {
                                                  return std::pair<int64_t, int64_t>(0, each.position);
                                                }));
  if (std::ssize(matches) >= kFewestToJudge && cover_most() && estimate(value).error < kGainOfPositions * error) {
    basis = PairedBy::position;
  } else {
    matches = std::move(others);
  }
  outliers = remove_outliers(*this, true);
  outliers += remove_outliers(*this, false);
}

Estimate Pairing::estimate(double ComparedStep::* value) const {
  std::vector<MatchedValues> values;
  for (const StepMatch& match : matches) {
    MatchedValues& own = values.emplace_back(MatchedValues{.weight = match.weight()});
    for (const size_t i : match.before) own.before.add(before[i].*value);
    for (const size_t i : match.after) own.after.add(after[i].*value);
  }
  return estimate_of(values);
}

int64_t Pairing::steps_used(std::vector<size_t> StepMatch::* side) const {
  int64_t count = 0;
  for (const StepMatch& match : matches) count += std::ssize(match.*side);
  return count;
}

}  // namespace ridgeline
