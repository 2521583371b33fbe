#include "analyzer/analysis/diff/estimate.h"

#include <algorithm>
#include <cmath>

namespace ridgeline {
namespace {

// Of Student's t beyond this value, by Wallace's approximation (1959), which is within a tenth of it.
double upper_tail(double t, double freedom) {
  const double z = (8 * freedom + 1) / (8 * freedom + 3) * std::sqrt(freedom * std::log1p(t * t / freedom));
  return std::erfc(z / std::sqrt(2.0)) / 2;
}

double squared(double value) { return value * value; }

}  // namespace

double Moments::squared_deviations() const { return std::max(0.0, squares - sum * mean()); }

Change Estimate::verdict() const {
  const double size = std::abs(change());
  if (size <= kLeastRealChange * before) return Change::same;
  if (freedom > 0 && error > 0 && upper_tail(size / error, freedom) > chance_allowed) return Change::same;
  return change() > 0 ? Change::slower : Change::faster;
}

Estimate estimate_of(std::span<const MatchedValues> matches) {
  constexpr double kEnoughMatches = 8;
  double weight = 0;
  double freedom_within = 0;
  Estimate estimate;
  for (const MatchedValues& match : matches) weight += match.weight;
  for (const MatchedValues& match : matches) {
    estimate.before += match.weight / weight * match.before.mean();
    estimate.after += match.weight / weight * match.after.mean();
    freedom_within += std::max(0.0, match.before.count - 1) + std::max(0.0, match.after.count - 1);
  }
  const auto count = static_cast<double>(matches.size());
  // Many matches show the noise by how their changes differ, and few only by how their own steps do.
  const bool is_between_matches = count >= kEnoughMatches || freedom_within < count - 1;
  const double ratio = estimate.before > 0 ? estimate.after / estimate.before : 0;
  double variance = 0;
  for (const MatchedValues& match : matches) {
    const double share = match.weight / weight;
    const auto variance_of = [&](const Moments& side, const Moments& other) {
      const Moments& known = side.count > 1 ? side : other;
      return known.count > 1 ? known.squared_deviations() / (known.count - 1) : 0;
    };
    const double before = variance_of(match.before, match.after);
    const double after = variance_of(match.after, match.before);
    // A change in proportion to the work is no noise either.
    const double residue = match.after.mean() - (estimate.before > 0 ? ratio * match.before.mean() : estimate.after);
    variance += squared(share) * (is_between_matches ? squared(residue) * count / (count - 1)
                                                     : before / std::max(match.before.count, 1.0) +
                                                           after / std::max(match.after.count, 1.0));
    estimate.spread += share * (is_between_matches ? squared(residue) : before + after);
  }
  estimate.error = std::sqrt(variance);
  estimate.spread = std::sqrt(estimate.spread);
  estimate.freedom = is_between_matches ? count - 1 : freedom_within;
  return estimate;
}

Estimate combined(std::span<const std::pair<Estimate, double>> weighted) {
  if (weighted.size() == 1) return weighted[0].first;
  double weight = 0;
  for (const auto& [estimate, own] : weighted) weight += own;
  Estimate all;
  double doubt = 0;
  for (const auto& [estimate, own] : weighted) {
    all.before += own / weight * estimate.before;
    all.after += own / weight * estimate.after;
    const double variance = squared(own / weight * estimate.error);
    all.error += variance;
    if (estimate.freedom > 0) doubt += squared(variance) / estimate.freedom;
  }
  // Welch and Satterthwaite's degrees of freedom.
  all.freedom = doubt > 0 ? squared(all.error) / doubt : 0;
  all.error = std::sqrt(all.error);
  return all;
}

}  // namespace ridgeline
