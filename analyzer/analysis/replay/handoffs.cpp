#include "analyzer/analysis/replay/handoffs.h"

#include <algorithm>

namespace ridgeline {
namespace {

constexpr int64_t kShortestSleepNs = 100'000;
// Without samples, only a prompt start shows that a thread was woken.
constexpr int64_t kSlowestWakingNs = 500'000;
constexpr int64_t kSlowestPollNs = 100'000;
constexpr int64_t kPeriodOfSamplesNs = 1'000'000;

// The end of some work, or of a thread's operator or call.
struct Release {
  int64_t time_ns = 0;
  Id thread = kUnknown;
  const WorkRow* work = nullptr;
  bool is_backward = false;
};

// A thread's time outside every operator and call. It may begin in the step before.
struct Silence {
  TimeRange time;
  bool ends_in_backward = false;
};

class HandoffFinder {
 public:
  HandoffFinder(const Step& step, const AnalysedExcerpt& events, bool repeats)
      : step_(step), events_(events), repeats_(repeats), period_ns_(length_of(step.host)) {}

  std::vector<Handoff> find(const std::vector<Id>& threads, const std::vector<const WorkRow*>& work) {
    std::vector<std::vector<Silence>> silences;
    for (const Id thread : threads) silences.push_back(silences_of(thread));
    for (const WorkRow* each : work) {
      const TimeRange just_after{each->end(), each->end() + kSlowestPollNs / 10};
      if (each->end() < step_.host.to && events_.accounts.busy_ns(step_.device, just_after) == 0)
        releases_.push_back({.time_ns = each->end(), .work = each});
    }
    for (size_t i = 0, count = repeats_ ? releases_.size() : 0; i < count; ++i)
      releases_.emplace_back(Release(releases_[i])).time_ns -= period_ns_;
    std::ranges::sort(releases_, {}, &Release::time_ns);
    std::vector<Handoff> handoffs;
    for (size_t i = 0; i < threads.size(); ++i) {
      for (const Silence& silence : silences[i]) {
        const Release* release =
            length_of(silence.time) >= kShortestSleepNs ? waker_of(threads[i], silence, i == 0) : nullptr;
        if (release == nullptr) continue;
        handoffs.push_back({threads[i], in_this_step(silence.time.from), in_this_step(release->time_ns),
                            release->thread, release->work});
      }
    }
    return handoffs;
  }

 private:
  [[nodiscard]] int64_t in_this_step(int64_t time_ns) const {
    return time_ns < step_.host.from ? time_ns + period_ns_ : time_ns;
  }

  std::vector<Silence> silences_of(Id thread) {
    std::vector<Silence> silences;
    Release last{step_.host.from, thread};
    const auto fall_silent = [&] {
      if (last.time_ns > step_.host.from) releases_.push_back(last);
    };
    events_.host().for_each(thread, step_.host, [&](const HostActivity& activity, TimeRange time) {
      if (activity.outermost == nullptr) return;
      if (time.from > last.time_ns || silences.empty()) {
        silences.push_back({{last.time_ns, time.from}, activity.is_backward});
        fall_silent();
      }
      last = {time.to, thread, nullptr, activity.is_backward};
    });
    fall_silent();
    if (repeats_ && !silences.empty()) {
      silences[0].time.from = last.time_ns - period_ns_;
    } else {
      silences.push_back({{last.time_ns, step_.host.to}});
    }
    return silences;
  }

  // When its samples last show it waiting. Nothing if it has none there, and unknown if it was mostly at work.
  [[nodiscard]] std::optional<int64_t> end_of_sampled_wait(Id thread, TimeRange time) const {
    int64_t sampled_ns = 0, waiting_ns = 0, end_ns = kUnknown;
    const auto look = [&](TimeRange part, int64_t shift_ns) {
      events_.host().samples.for_each(thread, part, [&](const HostSample* sample, Id, TimeRange each) {
        sampled_ns += sample != nullptr ? length_of(each) : 0;
        if (sample == nullptr || !sample->waits_for_others) return;
        waiting_ns += length_of(each);
        end_ns = each.to - shift_ns;
      });
    };
    if (time.from < step_.host.from) look({time.from + period_ns_, step_.host.to}, period_ns_);
    look({std::max(time.from, step_.host.from), time.to}, 0);
    if (sampled_ns < 3 * kPeriodOfSamplesNs) return std::nullopt;
    return 3 * waiting_ns > sampled_ns ? end_ns : kUnknown;
  }

  [[nodiscard]] const Release* waker_of(Id thread, const Silence& silence, bool launches_most) const {
    const TimeRange time = silence.time;
    const std::optional<int64_t> sampled = end_of_sampled_wait(thread, time);
    const bool has_waited = sampled && known(*sampled);
    const int64_t awake_ns = has_waited ? std::min(time.to, *sampled + kPeriodOfSamplesNs) : time.to;
    // A helper that the device does not wait for keeps the pace of the others.
    const bool has_slack =
        !launches_most && !sampled && events_.accounts.busy_ns(step_.device, {time.to, time.to + 1}) > 0;
    for (auto each = std::make_reverse_iterator(std::ranges::upper_bound(releases_, awake_ns, {}, &Release::time_ns));
         each != releases_.rend() && each->time_ns > time.from; ++each) {
      const int64_t latency_ns = awake_ns - each->time_ns;
      if (each->work != nullptr) {
        if (has_waited ? latency_ns < 3 * kPeriodOfSamplesNs
                       : !sampled && latency_ns < kSlowestPollNs && 20 * latency_ns < length_of(time))
          return &*each;
      } else if (each->thread != thread) {
        // PyTorch's threads take turns at the forward and the backward pass.
        const bool is_prompt = has_waited
                                   ? latency_ns < 3 * kPeriodOfSamplesNs
                                   : !sampled && latency_ns < kSlowestWakingNs && 4 * latency_ns < length_of(time);
        if (is_prompt || has_slack || each->is_backward != silence.ends_in_backward) return &*each;
        if (latency_ns > 3 * kPeriodOfSamplesNs) break;
      }
    }
    return nullptr;
  }

  const Step& step_;
  const AnalysedExcerpt& events_;
  bool repeats_;
  int64_t period_ns_;
  std::vector<Release> releases_;
};

}  // namespace

std::vector<Handoff> handoffs_in(const Step& step, const AnalysedExcerpt& events, const std::vector<Id>& threads,
                                 const std::vector<const WorkRow*>& work, bool repeats) {
  return HandoffFinder(step, events, repeats).find(threads, work);
}

}  // namespace ridgeline
