#include "collector/launcher/window_recorder.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <iostream>

#include "analyzer/base/text.h"
#include "collector/launcher/saving_progress.h"

namespace ridgeline::launcher {
namespace {

using spool::now_ns;
using spool::Phase;

constexpr int64_t kNsPerMillisecond = 1'000'000;
constexpr int64_t kDrainPeriodNs = 100 * kNsPerMillisecond;
// Time for a process that the program left behind to end, or to start using the GPU.
constexpr int64_t kPatienceWithOrphansNs = 2000 * kNsPerMillisecond;
// The same for one that has loaded PyTorch or a driver, which can take long to get to its first call.
constexpr int64_t kPatienceWithStartUpNs = 60'000 * kNsPerMillisecond;
// After a window: time for collectors to announce what is in flight, and the longest wait for it.
constexpr int64_t kShortestDrainNs = 250 * kNsPerMillisecond;
constexpr int64_t kLongestDrainNs = 10'000 * kNsPerMillisecond;
// A shorter backlog is saved in under a second.
constexpr int64_t kEventsWorthCopying = 500'000;
// Not SIGINT or SIGTERM, whose statuses programs also give after an orderly end.
constexpr std::array kSuddenDeaths{SIGKILL, SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL};

}  // namespace

std::string how_to_recover(const Recording& recording) {
  return printable(
      fmt::format("To keep what was recorded: prof-analyze import {}", shell_quoted(recording.partial().string())));
}

std::optional<Caller> WindowRecorder::record() {
  while (!child_.ended() && !known(window_.closed_ns())) drain_and_sleep();
  const bool ended = child_.ended();
  if (ended) wait_for_descendants();
  std::optional<Caller> stopper = window_.stop();
  const int64_t stopped_ns = ended && !waited_for_descendants_ ? child_.end_ns() : now_ns();
  end_.end_ns = std::min(stopped_ns, value_or(window_.closed_ns(), kForever));
  has_opened_ = value_or(window_.opened_ns(), kForever) < end_.end_ns;
  end_.start_ns = has_opened_ ? window_.opened_ns() : end_.end_ns;
  end_.is_last = !known(window_.closed_ns());
  narrow_to_capture_range();
  if (end_.start_ns > control_.origin_ns) recording_.header().starts_late = 1;
  if (end_.end_ns < stopped_ns) recording_.header().ends_early = 1;
  window_.describe_steps_in(recording_.header());
  if (host_sampler_) host_sampler_->finish(samples_);
  host_sampler_.reset();
  if (ended) note_how_it_ended();
  return stopper;
}

Outcome WindowRecorder::save(bool quiet) {
  wait_for_work_in_flight();
  if (sampler_ != nullptr && !sampler_->finish([&] { recording_.drain(); }))
    recording_.header().count(Anomaly::counters_unavailable, 1, "The sampler ended early.");
  missed_.count_in(recording_.header());
  SavingProgress progress(quiet);
  bool has_prepared_for_kill = false;
  recording_.finish(
      end_,
      [&](int64_t events_left) {
        // A scheduler follows SIGTERM with SIGKILL, and then may wipe the job's scratch folder.
        if (child_.terminated() && events_left >= kEventsWorthCopying && !std::exchange(has_prepared_for_kill, true)) {
          recording_.copy_spool();
          progress.clear();
          std::cerr << "prof-run: still saving, and it may be killed first. " + how_to_recover(recording_) + '\n';
        }
        progress.update(events_left);
      },
      std::move(samples_));
  return {control_.loaded_collectors, has_opened_, known(control_.first_capture_ns), !end_.is_last};
}

void WindowRecorder::drain_and_sleep() {
  if (!known(window_.opened_ns())) missed_.forget_those_that_ended();
  missed_.look();
  if (host_sampler_) {
    host_sampler_->move_to(samples_);
    recording_.add_samples(samples_);
  }
  suggest_steps_if_large();
  if (recording_.drain() && child_.has_descendants()) child_.sleep(kDrainPeriodNs);
}

void WindowRecorder::suggest_steps_if_large() {
  constexpr uintmax_t kLargeBytes = 1'000'000'000;
  std::error_code error;
  if (!may_suggest_steps_ || fs::file_size(recording_.partial(), error) < kLargeBytes || error) return;
  may_suggest_steps_ = false;
  std::cerr << fmt::format(
      "prof-run: the trace has passed {}. `prof-run --stop {}` finishes it while the program runs on. Next time, "
      "--steps 20 records only that many steady steps.\n",
      format_bytes(kLargeBytes), getpid());
}

void WindowRecorder::wait_for_descendants() {
  // A server that has turned itself into a daemon is recorded for as long as was asked.
  waited_for_descendants_ = child_.end_ns() < recording_start_ns_;
  while (child_.has_descendants() && !child_.interrupted() && !known(window_.closed_ns())) {
    drain_and_sleep();
    if (now_ns() - child_.end_ns() < kPatienceWithOrphansNs || !child_.has_descendants()) continue;
    const auto is_starting_up = [&] {
      return now_ns() - child_.end_ns() < kPatienceWithStartUpNs && missed_.expects_work();
    };
    if (!recording_.has_live_writers() && child_.end_ns() >= recording_start_ns_ && !is_starting_up()) return;
    if (!std::exchange(waited_for_descendants_, true)) {
      std::cerr << "prof-run: the program has ended, but processes that it started are still being recorded. "
                   "Ctrl+C stops waiting for them.\n";
    }
  }
}

void WindowRecorder::note_how_it_ended() {
  Header& header = recording_.header();
  end_.exit_status = child_.exit_status();
  if (const int signal = child_.fatal_signal(); signal != 0) {
    header.count(Anomaly::program_killed, 1, fmt::format("It was signal {} ({}).", signal, strsignal(signal)));
  } else if (const int reported = child_.exit_status() - 128; std::ranges::count(kSuddenDeaths, reported) > 0) {
    header.count(Anomaly::program_killed, 1,
                 fmt::format("Status {} is how a script reports signal {} ({}).", child_.exit_status(), reported,
                             strsignal(reported)));
  }
  if (child_.has_descendants()) header.count(Anomaly::processes_left_running);
}

void WindowRecorder::wait_for_work_in_flight() {
  if (control_.phase != Phase::draining) return;
  const int64_t stopped_ns = now_ns();
  const auto is_settled = [&] {
    const int64_t waited_ns = now_ns() - stopped_ns;
    return waited_ns >= kLongestDrainNs ||
           (waited_ns >= kShortestDrainNs && recording_.awaits_nothing_before(stopped_ns));
  };
  while (child_.has_descendants() && !is_settled()) drain_and_sleep();
}

void WindowRecorder::narrow_to_capture_range() {
  if (!known(control_.first_capture_ns)) return;
  end_.start_ns = std::clamp<int64_t>(control_.first_capture_ns, end_.start_ns, end_.end_ns);
  if (control_.open_capture_ranges == 0) {
    end_.end_ns = std::clamp<int64_t>(control_.last_capture_end_ns, end_.start_ns, end_.end_ns);
  }
}

}  // namespace ridgeline::launcher
