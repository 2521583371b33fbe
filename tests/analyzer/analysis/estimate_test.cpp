// Telling a change from noise, on seeded steps.
#include <gtest/gtest.h>

#include <random>

#include "analyzer/analysis/diff/pairing.h"

namespace ridgeline {
namespace {

// The share of 1,000 pairs of runs, each of 30 steps of varying size with 5% of noise, that trip a gate at `percent`.
double share_that_trips(double slowdown, double percent, double noise = 0.05) {
  constexpr int kTrials = 1000;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the same runs every time
  std::normal_distribution<double> jitter(1, noise);
  int trips = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::array<std::vector<ComparedStep>, 2> runs;
    for (int64_t number = 1; number <= 30; ++number) {
      const auto size = static_cast<int64_t>(100 + random() % 300);
      for (size_t side = 0; side < 2; ++side) {
        const double ns = 1000 * static_cast<double>(size) * jitter(random) * (side == 1 ? 1 + slowdown : 1);
        runs.at(side).push_back(
            {.number = number, .position = number, .input_sizes = size, .step_ns = ns, .gpu_ns = ns});
      }
    }
    trips += Pairing(runs[0], runs[1]).estimate(&ComparedStep::gpu_ns).is_slower_by(percent) ? 1 : 0;
  }
  return static_cast<double>(trips) / kTrials;
}

TEST(Estimate, TheGateTripsOnRealRegressionsAlone) {
  EXPECT_GE(share_that_trips(0.1, 5), 0.95);
  EXPECT_LE(share_that_trips(0, 5), 0.02);
  EXPECT_LE(share_that_trips(0, 0, 0.2), 0.02);
}

TEST(Estimate, TheErrorOfTwoMeans) {
  MatchedValues values;
  for (const double value : {8.0, 10.0, 12.0}) values.before.add(value);
  for (const double value : {19.0, 20.0, 21.0}) values.after.add(value);
  const Estimate estimate = estimate_of({&values, 1});
  EXPECT_DOUBLE_EQ(estimate.change(), 10);
  EXPECT_DOUBLE_EQ(estimate.error, std::sqrt(5.0 / 3));
  EXPECT_EQ(estimate.verdict(), Change::slower);
}

// With 10 degrees of freedom, Student's t exceeds 2.764 once in 100 times.
TEST(Estimate, FollowsStudentsDistribution) {
  const auto verdict = [](double t) { return Estimate{100, 100 + 10 * t, 10, 0, 10, 0.01}.verdict(); };
  EXPECT_EQ(verdict(2.7), Change::same);
  EXPECT_EQ(verdict(2.83), Change::slower);
}

}  // namespace
}  // namespace ridgeline
