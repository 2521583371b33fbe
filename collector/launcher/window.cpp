#include "collector/launcher/window.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "analyzer/base/text.h"

namespace ridgeline::launcher {

using spool::now_ns;
using spool::Phase;

std::string refusal_of(const Request& request, const spool::Control& control) {
  return request.steps > 0 && control.needs_capture_range != 0 ? "that prof-run has --capture-range, so drop --steps."
                                                               : "";
}

Window::Window(WindowPlan plan, spool::Control& control, const Listener& listener, fs::path spool_folder)
    : plan_(std::move(plan)),
      control_(control),
      listener_(listener),
      spool_folder_(std::move(spool_folder)),
      opened_ns_(known(plan_.opening_ns) ? kUnknown : control.origin_ns),
      timer_([this](const std::stop_token& stopping) { keep_time(stopping); }) {}

std::optional<Caller> Window::stop() {
  timer_ = {};
  stop_recording();
  if (plan_.starter) plan_.starter->answer({.text = "the program ended before recording began."});
  return std::move(stopper_);
}

void Window::keep_time(const std::stop_token& stopping) {
  constexpr int64_t kLongestSleepNs = 10'000'000;
  await_steps();
  while (!stopping.stop_requested()) {
    if (clock_) follow_steps();
    if (!known(opened_ns_) && now_ns() >= plan_.opening_ns - spool::kArmingNs) control_.is_armed = true;
    if (!known(opened_ns_) && now_ns() >= plan_.opening_ns) open();
    const int64_t next_ns = known(opened_ns_) ? closing_ns() : plan_.opening_ns;
    if (stopper_ || (known(opened_ns_) && now_ns() >= next_ns) || (clock_ && clock_->has_recorded_steps())) {
      stop_recording();
      closed_ns_ = now_ns();
      return;
    }
    if (std::optional<Caller> caller = listener_.next(std::clamp<int64_t>(next_ns - now_ns(), 0, kLongestSleepNs)))
      take(std::move(*caller));
  }
}

void Window::describe_steps_in(Header& header) {
  if (!clock_) return;
  clock_->listen();
  header.timed_steps = clock_->timed_steps();
  if (known(header.timed_steps.count)) header.step_range = plan_.step_range;
}

void Window::await_steps() {
  clock_.reset();
  if (plan_.steps == 0) return;
  clock_.emplace(WantedSteps{plan_.steps, plan_.step_range.empty() ? 0 : spool::Control::key_of(plan_.step_range)},
                 control_, spool_folder_);
  earliest_steps_ns_ = std::exchange(plan_.opening_ns, kForever);
  control_.is_armed = false;
}

void Window::follow_steps() {
  clock_->listen();
  if (plan_.opening_ns != kForever || now_ns() < earliest_steps_ns_) return;
  if (clock_->choose_steady_steps()) plan_.opening_ns = now_ns() + spool::kArmingNs;
  if (!clock_->is_at_a_loss() || std::exchange(has_said_it_is_at_a_loss_, true)) return;
  const std::string text = fmt::format(
      "{} so far, and it goes on looking. {}, or record by time now: prof-run --start {} --duration 5s",
      plan_.step_range.empty() ? "no steady steps" : fmt::format("no range named '{}'", printable(plan_.step_range)),
      plan_.step_range.empty() ? "Next time, name an NVTX range or a record_function with --step" : "Check --step",
      getpid());
  std::cerr << "prof-run: " + text + '\n';
  if (std::optional<Caller> starter = std::exchange(plan_.starter, std::nullopt)) starter->answer({.text = text});
}

void Window::take(Caller caller) {
  const bool is_open = known(opened_ns_);
  if (caller.request.verb == Request::Verb::stop) {
    if (!is_open) return caller.answer({.text = "nothing is being recorded yet. --start begins at once."});
    stopper_ = std::move(caller);
  } else if (is_open || plan_.starter) {
    caller.answer({.text = plan_.trace.string() + " is being recorded already. --stop finishes it."});
  } else if (const std::string refusal = refusal_of(caller.request, control_); !refusal.empty()) {
    caller.answer({.text = refusal});
  } else {
    plan_.opening_ns = std::min(plan_.opening_ns, now_ns() + spool::kArmingNs);
    std::tie(plan_.steps, plan_.step_range) = std::pair(caller.request.steps, caller.request.range());
    await_steps();
    plan_.duration_ns = value_or(caller.request.duration_ns, plan_.duration_ns);
    plan_.starter = std::move(caller);
  }
}

void Window::open() {
  if (clock_) clock_->arm_gates();
  opened_ns_ = now_ns();
  ++control_.window;
  Phase expected = Phase::waiting;
  control_.phase.compare_exchange_strong(expected, Phase::recording);
  if (std::optional<Caller> starter = std::exchange(plan_.starter, std::nullopt)) starter->answer({plan_.trace});
}

// With --capture-range or --steps, --duration counts from the first cudaProfilerStart or step.
int64_t Window::closing_ns() const {
  const int64_t first_capture_ns = control_.first_capture_ns;
  if (plan_.duration_ns == kForever || ((control_.needs_capture_range != 0 || clock_) && !known(first_capture_ns)))
    return kForever;
  return std::max<int64_t>(opened_ns_, first_capture_ns) + plan_.duration_ns;
}

void Window::stop_recording() {
  Phase expected = Phase::recording;
  control_.phase.compare_exchange_strong(expected, Phase::draining);
}

}  // namespace ridgeline::launcher
