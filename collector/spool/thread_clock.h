// now_ns() for one thread, at less than half its cost. The system's clock waits for every earlier instruction, so
// between readings of it that are at most 100 us apart this counts the processor's ticks. The two agree within about 50
// ns.
#pragma once

#include <algorithm>
#include <cstdint>

namespace ridgeline::spool {

class ThreadClock {
 public:
  // Never earlier than the last.
  int64_t now_ns() {
    const uint64_t elapsed = ticks() - anchor_.ticks;
    const int64_t time_ns = elapsed < most_ticks_
                                ? anchor_.ns + static_cast<int64_t>(elapsed * scaled_ns_per_tick_ >> kScaleBits)
                                : read_system_clock();
    return last_ns_ = std::max(last_ns_, time_ns);
  }

 private:
  static constexpr int kScaleBits = 32;

  struct Reading {
    uint64_t ticks = 0;
    int64_t ns = 0;
  };

  static uint64_t ticks() {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
  }
  int64_t read_system_clock();
  void measure_rate();

  Reading anchor_;
  uint64_t most_ticks_ = 0;  // none until the rate is known
  uint64_t scaled_ns_per_tick_ = 0;
  int64_t last_ns_ = 0;
  Reading start_of_measuring_;
  double ns_per_tick_ = 0;
};

}  // namespace ridgeline::spool
