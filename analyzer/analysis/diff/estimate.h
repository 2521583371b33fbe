// How to tell a real change from noise.
#pragma once

#include <array>
#include <span>

namespace ridgeline {

struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double value) { *this = {count + 1, sum + value, squares + value * value}; }
  [[nodiscard]] double mean() const { return count > 0 ? sum / count : 0; }
  [[nodiscard]] double squared_deviations() const;
};

// The values of steps that do the same work, from both runs.
struct MatchedValues {
  Moments before;
  Moments after;
  double weight = 1;
};

// A change is real beyond this share, and only if noise would seldom give one as large.
inline constexpr double kLeastRealChange = 0.02;
// How seldom, in one direction. Several comparisons share it out.
inline constexpr double kChanceOfAFalseAlarm = 0.008;

enum class Change { same, slower, faster, added, removed };
inline constexpr std::array kChangeNames{"same", "slower", "faster", "added", "removed"};

struct Estimate {
  double before = 0;
  double after = 0;
  double error = 0;    // the standard error of their difference
  double spread = 0;   // how much one value from before and one from after differ by chance
  double freedom = 0;  // the degrees of freedom of those two; 0 if the noise is unknown
  double chance_allowed = kChanceOfAFalseAlarm;

  [[nodiscard]] double change() const { return after - before; }
  [[nodiscard]] Change verdict() const;
  // Whether it is really slower, and by more than this.
  [[nodiscard]] bool is_slower_by(double percent) const {
    return verdict() == Change::slower && after > before * (1 + percent / 100);
  }
};

// The weighted means of the two sides. Differences between matches are not noise.
Estimate estimate_of(std::span<const MatchedValues> matches);

// The weighted mean of independent estimates.
Estimate combined(std::span<const std::pair<Estimate, double>> weighted);

}  // namespace ridgeline
