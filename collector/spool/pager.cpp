#include "collector/spool/pager.h"

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>

#include "collector/spool/thread.h"

namespace ridgeline::spool {
namespace {

constexpr size_t kLongestQueue = 8;
// A program whose main thread leaves by pthread_exit lasts as long as ours does.
constexpr std::chrono::milliseconds kLongestIdleTime{200};

class Pager {
 public:
  enum class Task { populate, unmap };

  Pager() {
    pthread_atfork([] { immortal<Pager>().mutex_.lock(); }, [] { immortal<Pager>().mutex_.unlock(); },
                   [] { immortal<Pager>().forget_parent(); });
  }

  // If it refuses to unmap, no earlier task is left.
  bool accept(Task task, const Segment& segment) {
    {
      const std::lock_guard lock(mutex_);
      if (task == Task::populate && queue_.size() >= kLongestQueue) return false;
      if (!is_running_ && !start()) return false;
      queue_.emplace_back(task, segment);
    }
    queued_.notify_one();
    return true;
  }

 private:
  // A child has neither the mappings nor the thread, which may have been waiting.
  void forget_parent() {
    queue_.clear();
    is_running_ = false;
    std::construct_at(&queued_);
    mutex_.unlock();
  }

  bool start() {
    try {
      run_in_background([this] { work(); });
    } catch (const std::exception&) {
      return false;
    }
    return is_running_ = true;
  }

  void work() {
    // Or waking it could take the core from the thread that did.
    const sched_param priority{};
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &priority);
    std::unique_lock lock(mutex_);
    while (queued_.wait_until(lock, deadline_in(kLongestIdleTime), [&] { return !queue_.empty(); })) {
      auto [task, segment] = queue_.front();
      queue_.pop_front();
      lock.unlock();
      task == Task::populate ? segment.populate(segment.size) : segment.unmap();
      lock.lock();
    }
    is_running_ = false;
  }

  std::mutex mutex_;
  std::condition_variable queued_;
  std::deque<std::pair<Task, Segment>> queue_;
  bool is_running_ = false;
};

[[maybe_unused]] const bool kHasPager = make_at_load(immortal<Pager>);

}  // namespace

void populate_in_background(Segment& segment) {
  segment.is_with_pager = immortal<Pager>().accept(Pager::Task::populate, segment);
  if (segment.is_with_pager) segment.populated = segment.size;
}

void release(Segment segment) {
  if (!segment.is_with_pager || !immortal<Pager>().accept(Pager::Task::unmap, segment)) segment.unmap();
}

}  // namespace ridgeline::spool
