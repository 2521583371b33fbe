// Opens and closes one recorded window: at --delay and --duration, around --steps, or when asked to.
#pragma once

#include <thread>

#include "collector/launcher/remote.h"
#include "collector/launcher/steps/step_clock.h"

namespace ridgeline::launcher {

struct WindowPlan {
  fs::path trace;
  int64_t opening_ns = kUnknown;  // on the spool's clock; kUnknown if it has been open since the program started
  int64_t duration_ns = kForever;
  std::optional<Caller> starter;  // to be told when it is open
  int64_t steps = 0;              // if it is not 0, the window waits from `opening_ns` on for steady steps
  std::string step_range;
};

// Empty unless the request cannot be met in this run.
std::string refusal_of(const Request& request, const spool::Control& control);

// Keeps time and takes requests on a thread of its own, because draining a backlog can take seconds.
class Window {
 public:
  Window(WindowPlan plan, spool::Control& control, const Listener& listener, fs::path spool_folder);

  // On the spool's clock; kUnknown until it has happened.
  [[nodiscard]] int64_t opened_ns() const { return opened_ns_; }
  [[nodiscard]] int64_t closed_ns() const { return closed_ns_; }

  // Ends the timekeeping, and the recording of new calls if that is still on. Returns who asked for that, if anyone.
  std::optional<Caller> stop();
  // After `stop`. It adds nothing unless steps were recorded.
  void describe_steps_in(Header& header);

 private:
  void keep_time(const std::stop_token& stopping);
  void await_steps();
  void follow_steps();
  void take(Caller caller);
  void open();
  [[nodiscard]] int64_t closing_ns() const;
  void stop_recording();

  WindowPlan plan_;
  spool::Control& control_;
  const Listener& listener_;
  fs::path spool_folder_;
  std::optional<StepClock> clock_;
  int64_t earliest_steps_ns_ = 0;
  bool has_said_it_is_at_a_loss_ = false;
  std::optional<Caller> stopper_;
  std::atomic<int64_t> opened_ns_;
  std::atomic<int64_t> closed_ns_{kUnknown};
  std::jthread timer_;
};

}  // namespace ridgeline::launcher
