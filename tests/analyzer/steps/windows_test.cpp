// Steps are found a window at a time, and must not depend on where windows end.
#include <random>

#include "analyzer/analysis/steps/steps.h"
#include "tests/analyzer/made_trace.h"

namespace ridgeline {
namespace {

// Work is swept 100 ms after its launch, which must be far less than a window.
constexpr int64_t kLaunchNs = 10'000'000;

struct MadeLoop {
  const char* around = "";   // a range around each step
  const char* closing = "";  // a range that ends each
  int steps = 60;
  int launches = 12;
  int64_t kernel_ns = kLaunchNs;
  bool waits = true;
  int processes = 1;
};

// Of each step: its number, its launches, its start and its time computing.
SqlRows steps_found(const MadeLoop& loop, size_t events_per_window) {
  MadeTrace made({.events_per_window = events_per_window});
  int64_t correlation = 0;
  for (int pid = 1; pid <= loop.processes; ++pid) {
    made.enter_process(pid);
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same trace every time
    int64_t host_ns = 0;
    int64_t device_ns = 0;
    for (int step = 0; step < loop.steps; ++step) {
      const int64_t start_ns = host_ns;
      for (int i = 0; i < loop.launches; ++i, host_ns += kLaunchNs) {
        if (*loop.closing != 0 && i % 20 == 10) made.backward(host_ns, host_ns + 950);
        made.launch(++correlation, host_ns, host_ns + 900);
        const int64_t begin_ns = std::max(device_ns, host_ns + 900);
        device_ns = begin_ns + loop.kernel_ns + static_cast<int64_t>(random() % 100'000);
        made.kernel("kernel " + std::to_string(i % 20), correlation, begin_ns, device_ns);
      }
      const int64_t done_ns = std::max(host_ns, device_ns);
      if (loop.waits) made.launch(kUnknown, std::exchange(host_ns, done_ns + 100), done_ns + 50, CallRole::wait);
      if (*loop.closing != 0) made.slice(SliceKind::range, loop.closing, host_ns, host_ns + 50);
      host_ns += 100;
      if (*loop.around != 0) made.slice(SliceKind::range, loop.around, start_ns, host_ns);
    }
  }
  const Selection all(made.trace(), {});
  SqlRows rows;
  for (const ProcessSteps& run : steps_of_each_process(all, {})) {
    int64_t run_ns = 0;
    for (const PhaseTotal& phase : run.totals().phases) run_ns += phase.total_ns;
    EXPECT_EQ(run_ns, all.wall_ns());
    for (ProcessSteps::Cursor cursor(run); const Step* step = cursor.next();) {
      if (step->is_step())
        rows.push_back({step->number, step->launches, step->time.from, step->ledger[Account::compute]});
    }
  }
  return rows;
}

void expect_the_same_in_small_windows(const MadeLoop& loop, std::initializer_list<size_t> windows) {
  const SqlRows whole = steps_found(loop, kEventsPerWindow);
  ASSERT_EQ(std::ssize(whole), loop.steps * loop.processes);
  for (const size_t events : windows) EXPECT_EQ(steps_found(loop, events), whole) << events << " events in a window";
}

TEST(StepWindows, EachKindOfMark) {
  for (const MadeLoop& loop : {MadeLoop{}, {"ProfilerStep#1"}, {"step"}, {"", "Optimizer.step#SGD.step"}})
    expect_the_same_in_small_windows(loop, {150, 317, 700});
}

TEST(StepWindows, StepsThatAreLongerThanAnyWindow) {
  for (MadeLoop loop : {MadeLoop{"ProfilerStep#1"}, {"", "Optimizer.step#SGD.step"}}) {
    loop.steps = 5;
    loop.launches = 700;
    loop.kernel_ns = kLaunchNs / 2;
    expect_the_same_in_small_windows(loop, {37, 100});
  }
}

TEST(StepWindows, AHostThatRunsFarAhead) {
  expect_the_same_in_small_windows({.around = "step", .kernel_ns = kLaunchNs * 5 / 4, .waits = false}, {300});
}

TEST(StepWindows, MoreProcessesThanMemoryAllows) {
  expect_the_same_in_small_windows({.steps = 20, .processes = 30}, {200});
}

}  // namespace
}  // namespace ridgeline
