// The registers and stack of a running thread, which the kernel copies on a software clock.
#pragma once

#include "collector/launcher/sampling/loaded_code.h"

namespace ridgeline::launcher {

struct ClockSample {
  int64_t time_ns = 0;  // on the spool's clock
  NativeState state;
  bool follows_loss = false;  // of samples that there was no room for
};

class ClockSamples {
 public:
  // It keeps fewer where the limit on locked memory demands that.
  ClockSamples(pid_t tid, int64_t period_ns, size_t samples_kept);
  ClockSamples(const ClockSamples&) = delete;
  ClockSamples& operator=(const ClockSamples&) = delete;
  ~ClockSamples();

  [[nodiscard]] bool is_allowed() const { return ring_ != nullptr; }
  // Only with privileges is a thread also sampled while it runs inside the kernel.
  [[nodiscard]] bool sees_system_calls() const { return sees_system_calls_; }
  // Each is given once, in order.
  void take_until(int64_t time_ns, const std::function<void(const ClockSample&)>& visit);

 private:
  char* ring_ = nullptr;
  size_t ring_bytes_;
  bool sees_system_calls_ = false;
  bool has_lost_some_ = false;
};

// Of a thread that is blocked, for which the system tells only these two.
NativeState state_of_blocked(uint64_t stack_pointer, uint64_t pc,
                             std::function<std::optional<uint64_t>(uint64_t)> word_at);

}  // namespace ridgeline::launcher
