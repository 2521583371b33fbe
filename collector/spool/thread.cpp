#include "collector/spool/thread.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <mutex>
#include <thread>
#include <vector>

#include "collector/spool/session.h"

namespace ridgeline::spool {
namespace {

// Uses a pthread key, whose destructor does not run at exit: exit handlers still record through the main thread's.
class ThreadPool {
 public:
  ThreadPool() {
    pthread_key_create(&key_, [](void* thread) { guarded([&] { immortal<ThreadPool>().give_back(thread); }); });
    pthread_atfork([] { immortal<ThreadPool>().mutex_.lock(); }, [] { immortal<ThreadPool>().mutex_.unlock(); },
                   [] { immortal<ThreadPool>().forget_parent(); });
  }

  Thread* take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) idle_.push_back(new Thread);
    Thread* thread = idle_.back();
    idle_.pop_back();
    thread->tid = static_cast<int32_t>(syscall(SYS_gettid));
    thread->named = false;
    thread->short_calls = 0;
    pthread_setspecific(key_, thread);
    return thread;
  }

 private:
  void give_back(void* pointer) {
    auto* thread = static_cast<Thread*>(pointer);
    own_thread = nullptr;
    thread->stream.set_pending_since(kForever);
    const std::lock_guard lock(mutex_);
    idle_.push_back(thread);
  }

  // The parent's segments are not mapped in the child.
  void forget_parent() {
    idle_.clear();
    own_thread = nullptr;
    pthread_setspecific(key_, nullptr);
    mutex_.unlock();
  }

  pthread_key_t key_{};
  std::mutex mutex_;
  std::vector<Thread*> idle_;
};

[[maybe_unused]] const bool kHasPool = make_at_load(immortal<ThreadPool>);

class AllSignalsBlocked {
 public:
  AllSignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  AllSignalsBlocked(const AllSignalsBlocked&) = delete;
  AllSignalsBlocked& operator=(const AllSignalsBlocked&) = delete;
  ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

}  // namespace

void Thread::record_name() {
  named = true;
  std::array<char, 17> name{};
  prctl(PR_GET_NAME, name.data());
  ThreadName record{.tid = tid};
  stream.append(record, {{&record.name, name.data()}});
}

void Thread::mark(std::string_view name, int64_t time_ns) {
  Overhead record{.start_ns = time_ns, .end_ns = time_ns};
  stream.append(record, {{&record.name, name}});
}

void Thread::begin_call(Api api, CallRole role, std::string_view name, int64_t key, std::string_view detail) {
  Begin record{.tid = id(), .key = key, .kind = SpanKind::call, .api = api, .role = static_cast<uint8_t>(role)};
  record.time_ns = clock.now_ns();
  stream.append(record, {{&record.name, name}, {&record.detail, detail}});
}

void Thread::end_call(int64_t key, int status, std::string_view detail) {
  End record{.tid = tid, .time_ns = clock.now_ns(), .key = key, .status = status};
  stream.append(record, {{&record.detail, status != 0 ? detail : ""}});
}

Thread& take_thread() { return *(own_thread = immortal<ThreadPool>().take()); }

void run_in_background(std::function<void()> job) {
  const AllSignalsBlocked inherited_by_the_thread;
  std::thread([function = std::move(job)] {
    pthread_setname_np(pthread_self(), "ridgeline");
    function();
  }).detach();
}

void run_periodically(std::chrono::milliseconds period, std::function<bool()> tick) {
  run_in_background([period, function = std::move(tick)] {
    auto next = std::chrono::steady_clock::now();
    for (bool again = true; again;) {
      next = std::max(next + period, std::chrono::steady_clock::now() + period / 10);
      std::this_thread::sleep_until(next);
      guarded([&] { again = function(); });
    }
  });
}

}  // namespace ridgeline::spool
