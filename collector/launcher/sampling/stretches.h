// Joins what is seen of a thread at single moments into stretches in which it did the same.
#pragma once

#include "analyzer/sources/spool/thread_samples.h"

namespace ridgeline::launcher {

inline constexpr int64_t kSamplePeriodNs = 1'000'000;

class Stretches {
 public:
  // A thread that runs is seen on its own clock once a period, so such a sighting stands for no more than that.
  enum class Source { look, clock, clock_after_loss };

  // Moments come in order. `waited_ns` is the thread's time without a core so far.
  void add(ThreadSample moment, Source source, int64_t waited_ns, std::vector<ThreadSample>& done);
  // The thread is not blocked, but only its clock can tell where it is.
  void note_running(int64_t time_ns) { seen_running_ = {seen_running_ ? seen_running_->from : time_ns, time_ns}; }
  // The thread has slept again in the same place. Its waking may have ended another's wait.
  void note_waking(int64_t time_ns, std::vector<ThreadSample>& done);
  // Ends the open stretch where the thread was last seen. It goes on with the next moment.
  void flush(std::vector<ThreadSample>& done);

  // Null before the first moment.
  [[nodiscard]] const ThreadSample* open() const { return open_ ? &*open_ : nullptr; }
  // Whether it has run for a while without its clock saying where.
  [[nodiscard]] bool has_run_unsampled() const { return has_run_unsampled_; }

 private:
  void close(int64_t end_ns, std::vector<ThreadSample>& done);
  void leave_out(TimeRange time, std::vector<ThreadSample>& done);
  void add_wait_for_core(TimeRange time, std::vector<ThreadSample>& done);

  std::optional<ThreadSample> open_;
  std::optional<TimeRange> seen_running_;  // since the last moment
  bool has_run_unsampled_ = false;
  bool was_on_clock_ = false;
  int64_t waited_ns_ = 0;
  int64_t last_gap_ns_ = 0;  // between the last two moments
};

}  // namespace ridgeline::launcher
