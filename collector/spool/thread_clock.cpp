#include "collector/spool/thread_clock.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <string_view>
#include <utility>

#include "schemas/spool.h"

namespace ridgeline::spool {
namespace {

constexpr double kLongestCountNs = 100'000;
constexpr int64_t kMeasuringNs = 10'000'000;
// A reading that took longer was interrupted or missed the cache, so its moment is unknown.
constexpr uint64_t kMostTicksToRead = 256;
// A suspended or migrated machine gives one rate that is unlike the last.
constexpr double kMostChangeOfRate = 2e-4;

// Linux keeps time by the ticks only while they are steady and alike on all cores.
bool system_counts_ticks() noexcept {
  const int program_errno = errno;
  std::array<char, 16> name{};
  const int file = open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
  const bool counts = read(file, name.data(), name.size() - 1) > 0 && std::string_view(name.data()) == "tsc\n";
  close(file);
  errno = program_errno;
  return counts;
}

// Read as the collector loads: a function's static would leave its lock held in a child that is forked meanwhile.
const bool kMayCountTicks = system_counts_ticks();

}  // namespace

int64_t ThreadClock::read_system_clock() {
  const uint64_t before = ticks();
  const int64_t time_ns = spool::now_ns();
  const uint64_t took = ticks() - before;
  if (!kMayCountTicks || took > kMostTicksToRead) return time_ns;
  anchor_ = {before + took / 2, time_ns};
  if (time_ns - start_of_measuring_.ns >= kMeasuringNs) measure_rate();
  return time_ns;
}

void ThreadClock::measure_rate() {
  const Reading start = std::exchange(start_of_measuring_, anchor_);
  const double rate = static_cast<double>(anchor_.ns - start.ns) / static_cast<double>(anchor_.ticks - start.ticks);
  const bool is_steady = std::abs(std::exchange(ns_per_tick_, rate) - rate) < kMostChangeOfRate * rate;
  most_ticks_ = is_steady ? static_cast<uint64_t>(kLongestCountNs / rate) : 0;
  scaled_ns_per_tick_ = is_steady ? static_cast<uint64_t>(std::ldexp(rate, kScaleBits)) : 0;
}

}  // namespace ridgeline::spool
