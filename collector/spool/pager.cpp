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

  static Pager& make() {
    auto& made = immortal<Pager>();
    pthread_atfork([] { immortal<Pager>().mutex_.lock(); }, [] { immortal<Pager>().mutex_.unlock(); },
                   // A child has neither the thread nor the mappings.
                   [] { std::construct_at(&immortal<Pager>()); });
    return made;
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

Pager& pager() {
  static Pager& instance = Pager::make();
  return instance;
}

[[maybe_unused]] const bool kHasPager = make_at_load(pager);

}  // namespace

void populate_in_background(Segment& segment) {
  segment.is_with_pager = pager().accept(Pager::Task::populate, segment);
  if (segment.is_with_pager) segment.populated = segment.size;
}

void release(Segment segment) {
  if (!segment.is_with_pager || !pager().accept(Pager::Task::unmap, segment)) segment.unmap();
}

}  // namespace ridgeline::spool
