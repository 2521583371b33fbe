#include "collector/torch/dormancy.h"

#include <pthread.h>

#include <utility>

#include "collector/spool/beats.h"
#include "collector/spool/transient_thread.h"
#include "collector/torch/capture_stack.h"

std::atomic<bool> ridgeline_torch_is_dormant{false};

namespace ridgeline::torch {
namespace {

struct Dormancy {
  spool::TransientThread watcher;
  Libtorch libtorch{};
  std::vector<uint64_t> observers;  // none once it is forbidden
  std::atomic<bool> is_watched{false};
  bool hears_annotations = true;

  void set_dormant(bool may_sleep) {
    if (observers.empty()) return;
    const auto turn = [&](uint64_t observer, bool on) {
      (on ? libtorch.enable_observer : libtorch.disable_observer)(observer);
    };
    if (ridgeline_torch_is_dormant.exchange(may_sleep) != may_sleep)
      std::for_each(observers.begin(), observers.end() - 1, [&](uint64_t observer) { turn(observer, !may_sleep); });
    const bool wants_annotations = !may_sleep || spool::wants_beats();
    if (std::exchange(hears_annotations, wants_annotations) != wants_annotations)
      turn(observers.back(), wants_annotations);
  }

  void watch(spool::TransientThread::Lock& lock) {
    while (is_watched) {
      watcher.rest(lock, spool::kWatchPeriod, [] { return false; });
      if (watcher.must_end()) return;
      is_watched = !spool::control().is_armed;
      set_dormant(is_watched && !is_capturing());
    }
  }

  // After a fork neither process has a thread to wake it. So both are awake, and their next operator starts one.
  void wake_after_fork() {
    is_watched = false;
    set_dormant(false);
  }
};

Dormancy& dormancy() { return spool::immortal<Dormancy>(); }

}  // namespace

void allow_dormancy(const Libtorch& libtorch, std::vector<uint64_t> observers) {
  dormancy().libtorch = libtorch;
  dormancy().observers = std::move(observers);
  pthread_atfork([] { dormancy().watcher.before_fork(); },
                 [] {
                   dormancy().wake_after_fork();
                   dormancy().watcher.after_fork_in_parent();
                 },
                 [] {
                   dormancy().wake_after_fork();
                   dormancy().watcher.after_fork_in_child();
                 });
}

void forbid_dormancy() {
  const spool::TransientThread::Lock lock = dormancy().watcher.lock();
  dormancy().observers.clear();
}

void consider_dormancy() {
  if (spool::control().is_armed || dormancy().is_watched.exchange(true)) return;
  spool::TransientThread& watcher = dormancy().watcher;
  const spool::TransientThread::Lock lock = watcher.lock();
  if (!watcher.is_running()) watcher.start([](spool::TransientThread::Lock& held) { dormancy().watch(held); });
}

void wake_observers() {
  if (!dormancy().is_watched) return;
  const spool::TransientThread::Lock lock = dormancy().watcher.lock();
  dormancy().set_dormant(false);
}

}  // namespace ridgeline::torch
