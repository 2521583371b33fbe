// The registers and stack of a running thread, which the kernel copies on a software clock.
#pragma once

#include "collector/launcher/sampling/loaded_code.h"

namespace ridgeline::launcher {

class ClockSamples {
 public:
  ClockSamples(pid_t tid, int64_t period_ns);
  ClockSamples(const ClockSamples&) = delete;
  ClockSamples& operator=(const ClockSamples&) = delete;
  ~ClockSamples();

  [[nodiscard]] bool is_allowed() const { return ring_ != nullptr; }
  // The newest since the last call. It is good until the next.
  std::optional<NativeState> take();
  // Halfway between that one and the one before it, on the spool's clock.
  [[nodiscard]] int64_t change_ns() const { return change_ns_; }

 private:
  char* ring_ = nullptr;
  int64_t period_ns_;
  int64_t change_ns_ = 0;
  std::vector<uint64_t> words_;  // of the newest record
};

// Of a thread that is blocked, for which the system tells only these two.
NativeState state_of_blocked(uint64_t stack_pointer, uint64_t pc,
                             std::function<std::optional<uint64_t>(uint64_t)> word_at);

}  // namespace ridgeline::launcher
