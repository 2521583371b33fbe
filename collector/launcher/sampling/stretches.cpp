#include "collector/launcher/sampling/stretches.h"

#include <numeric>

namespace ridgeline::launcher {
namespace {

constexpr int64_t kReachOfClockNs = kSamplePeriodNs / 2;
constexpr int64_t kShortestHoleNs = 3 * kSamplePeriodNs / 2;
constexpr int64_t kShortestWaitForCoreNs = kSamplePeriodNs / 2;
// Looks at the usual rate leave up to a period and a half unseen at each end of a hole.
constexpr int64_t kMostUnseenInHoleNs = 3 * kSamplePeriodNs;
// Looks this far apart, and so much further than the two before, mean that the sampler was held up.
constexpr int64_t kShortestAbsenceNs = 25 * kSamplePeriodNs, kUsualGapsInAbsence = 4;

bool is_in_same_functions(const SampledStack& a, const SampledStack& b) {
  return std::ranges::equal(a.own_frames, b.own_frames, {}, &SourceLine::function, &SourceLine::function);
}

bool does_the_same(const ThreadSample& a, const ThreadSample& b) {
  return std::tie(a.state, a.waits_for_others, a.gil_holder, *a.stack) ==
         std::tie(b.state, b.waits_for_others, b.gil_holder, *b.stack);
}

}  // namespace

void Stretches::close(int64_t end_ns, std::vector<ThreadSample>& done) {
  if (!open_ || end_ns <= open_->time.from) return;
  done.push_back(*open_);
  done.back().time.to = open_->time.from = end_ns;
  open_->time.to = std::max(open_->time.to, end_ns);
}

void Stretches::leave_out(TimeRange time, std::vector<ThreadSample>& done) {
  close(time.from, done);
  if (open_) open_->time.from = time.to;
}

void Stretches::add_wait_for_core(TimeRange time, std::vector<ThreadSample>& done) {
  close(time.from, done);
  if (!open_) return;
  std::tie(open_->state, open_->waits_for_others, open_->gil_holder) =
      std::tuple(ThreadState::descheduled, false, kUnknown);
  open_->time.to = time.to;
  close(time.to, done);
}

void Stretches::add(ThreadSample moment, Source source, int64_t waited_ns, std::vector<ThreadSample>& done) {
  const bool is_on_clock = source != Source::look, follows_clock = std::exchange(was_on_clock_, is_on_clock);
  waited_ns -= std::exchange(waited_ns_, waited_ns);
  const std::optional<TimeRange> ran = std::exchange(seen_running_, std::nullopt);
  if (!open_) {
    open_ = std::move(moment);
    return;
  }
  const int64_t last_ns = open_->time.to, now_ns = std::max(moment.time.to, last_ns);
  int64_t change_ns = std::midpoint(last_ns, now_ns);
  // The time that neither moment stands for. Next to a look, it reaches only as far as the thread was seen running.
  const TimeRange seen = ran.value_or(TimeRange{now_ns, last_ns});
  const TimeRange hole{follows_clock ? last_ns + kReachOfClockNs : seen.from,
                       is_on_clock ? now_ns - kReachOfClockNs : seen.to};
  const bool was_in_kernel = is_on_clock && follows_clock && length_of(intersection(hole, seen)) > 0 &&
                             length_of(hole) - length_of(intersection(hole, seen)) <= kMostUnseenInHoleNs;
  const int64_t usual_gap_ns = std::exchange(last_gap_ns_, now_ns - last_ns);
  const bool was_absent = last_gap_ns_ > std::max(kShortestAbsenceNs, kUsualGapsInAbsence * usual_gap_ns);
  if (hole.to - hole.from >= kShortestHoleNs) {
    // In between, it waited for a core, was in the kernel, or was blocked while nobody looked.
    if (source == Source::clock_after_loss) {
      leave_out(hole, done);
    } else if (2 * waited_ns > length_of(hole)) {
      add_wait_for_core(hole, done);
    } else if (!was_in_kernel || !is_in_same_functions(*open_->stack, *moment.stack)) {
      leave_out(hole, done);
      has_run_unsampled_ = has_run_unsampled_ || ran;
    }
  } else if (is_on_clock != follows_clock) {
    change_ns =
        is_on_clock ? std::max(change_ns, now_ns - kReachOfClockNs) : std::min(change_ns, last_ns + kReachOfClockNs);
  } else if (!is_on_clock && was_absent && 2 * waited_ns < last_gap_ns_) {
    if (moment.state != ThreadState::blocked || !does_the_same(moment, *open_))
      leave_out({last_ns + kReachOfClockNs, now_ns - kReachOfClockNs}, done);
  } else if (!is_on_clock && waited_ns >= kShortestWaitForCoreNs) {
    // The system tells of a wait for a core only once it is over.
    add_wait_for_core({now_ns - waited_ns, now_ns}, done);
  }
  if (!does_the_same(moment, *open_)) {
    close(change_ns, done);
    moment.time.from = open_->time.from;
    open_ = std::move(moment);
  }
  open_->time.to = now_ns;
}

void Stretches::note_waking(int64_t time_ns, std::vector<ThreadSample>& done) {
  if (open_ && open_->state == ThreadState::blocked && !open_->waits_for_others && !open_->stack->own_frames.empty())
    close(std::midpoint(open_->time.to, time_ns), done);
}

void Stretches::flush(std::vector<ThreadSample>& done) {
  if (open_) close(open_->time.to, done);
}

}  // namespace ridgeline::launcher
