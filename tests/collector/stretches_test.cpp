#include "collector/launcher/sampling/stretches.h"

#include <gtest/gtest.h>

namespace ridgeline::launcher {
namespace {

// One function is on the thread's clock from 0 to 5 ms and from 15 to 20 ms. Looks find the thread running at these.
int64_t running_ms(std::initializer_list<int64_t> looks_ms) {
  Stretches stretches;
  std::vector<ThreadSample> done;
  const auto stack = std::make_shared<SampledStack>(SampledStack{.leaf = "smooth"});
  for (int64_t ms = 0; ms <= 20; ++ms) {
    const int64_t ns = ms * kSamplePeriodNs;
    if (ms <= 5 || ms >= 15) stretches.add({.time = {ns, ns}, .stack = stack}, Stretches::Source::clock, 0, done);
    if (std::ranges::count(looks_ms, ms) > 0) stretches.note_running(ns);
  }
  stretches.flush(done);
  int64_t total_ns = 0;
  for (const ThreadSample& sample : done) total_ns += length_of(sample.time);
  return total_ns / kSamplePeriodNs;
}

TEST(Stretches, AThreadSeenRunningWhileItsClockIsSilentWorksInTheKernel) {
  EXPECT_EQ(running_ms({6, 7, 8, 9, 10, 11, 12, 13, 14}), 20);
}

TEST(Stretches, ASleepThatNoLookSawIsNotGivenToTheFunctionAroundIt) {
  EXPECT_EQ(running_ms({}), 11);
  EXPECT_EQ(running_ms({5}), 11);
  EXPECT_EQ(running_ms({5, 6}), 11);
}

}  // namespace
}  // namespace ridgeline::launcher
