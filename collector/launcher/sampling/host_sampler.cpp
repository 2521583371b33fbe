#include "collector/launcher/sampling/host_sampler.h"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "collector/launcher/process_facts.h"
#include "collector/launcher/sampling/sampled_process.h"

namespace ridgeline::launcher {
namespace {

constexpr int64_t kLookPeriodNs = 50'000'000;
constexpr int kLooksPerFlush = 10;
constexpr size_t kMostSampledProcesses = 128;
// For a process that has recorded nothing yet: a minute of one busy thread.
constexpr size_t kMostSamplesWaiting = 60'000;
// The trace lags behind the program, so a process may end before it is in the trace.
constexpr int64_t kLongestWaitOfEndedNs = 30'000'000'000;
// It takes about a quarter of a core at most, but comes back before the kernel runs out of room for samples.
constexpr int64_t kRestPerWork = 3, kLongestRestNs = 20 * kSamplePeriodNs;

// Each process is asked for its parent once.
class Descendants {
 public:
  std::vector<pid_t> all() {
    std::map<pid_t, bool> now;
    std::vector<pid_t> found;
    for (const pid_t pid : all_processes()) {
      const auto seen = is_ours_.find(pid);
      now[pid] = seen != is_ours_.end() ? seen->second : descends(pid);
      if (now[pid]) found.push_back(pid);
    }
    is_ours_ = std::move(now);
    return found;
  }

 private:
  static bool descends(pid_t pid) {
    constexpr int kDeepest = 64;
    for (int depth = 0; pid > 1 && depth < kDeepest; ++depth) {
      pid = parent_of(pid);
      if (pid == getpid()) return true;
    }
    return false;
  }

  std::map<pid_t, bool> is_ours_;
};

void move_samples(SamplesByPid& from, SamplesByPid& to) {
  for (auto& [pid, fresh] : from) {
    if (fresh.samples.empty() && fresh.limit.empty()) continue;
    ProcessSamples& all = to[pid];
    all.limit = fresh.limit;
    all.last_seen_ns = spool::now_ns();
    all.thread_names.merge(fresh.thread_names);
    if (all.samples.size() < kMostSamplesWaiting) std::ranges::move(fresh.samples, std::back_inserter(all.samples));
  }
  from.clear();
}

}  // namespace

HostSampler::HostSampler(const spool::Control& control)
    : control_(control), thread_([this](const std::stop_token& stop) {
        try {
          run(stop);
        } catch (const std::exception& error) {
          const std::lock_guard lock(mutex_);
          for (const pid_t pid : Descendants().all())
            fresh_[pid].limit = fmt::format("Sampling stopped early: {}", error.what());
        }
      }) {}

void HostSampler::run(const std::stop_token& stop) {
  Descendants descendants;
  std::map<pid_t, SampledProcess> processes;
  SamplesByPid taken;
  const auto publish = [&](bool ends_stretches) {
    for (auto& [pid, process] : processes) {
      if (ends_stretches) process.flush(taken[pid]);
    }
    const std::lock_guard lock(mutex_);
    move_samples(taken, fresh_);
  };
  for (int64_t next_look_ns = 0, looks = 0; !stop.stop_requested();) {
    const int64_t start_ns = spool::now_ns();
    if (!control_.recording()) {
      publish(true);
      processes.clear();
    } else if (start_ns >= next_look_ns) {
      const std::vector<pid_t> living = descendants.all();
      for (auto& [pid, process] : processes) {
        if (std::ranges::count(living, pid) == 0) process.sample(taken[pid]);
      }
      std::erase_if(processes, [&](const auto& entry) { return std::ranges::count(living, entry.first) == 0; });
      publish(++looks % kLooksPerFlush == 0);
      for (const pid_t pid : living) {
        if (processes.contains(pid) || (processes.size() < kMostSampledProcesses && !name_of(pid).starts_with("prof-")))
          processes.try_emplace(pid, pid).first->second.look_around();
      }
      next_look_ns = start_ns + std::max(kLookPeriodNs, kLooksPerFlush * (spool::now_ns() - start_ns));
    }
    const int64_t looked_ns = spool::now_ns();
    for (auto& [pid, process] : processes) process.sample(taken[pid]);
    const int64_t work_ns = spool::now_ns() - looked_ns;
    const int64_t period_ns = processes.empty() ? kLookPeriodNs / 10 : kSamplePeriodNs;
    std::this_thread::sleep_for(std::chrono::nanoseconds(
        std::clamp(kRestPerWork * work_ns, period_ns - std::min(work_ns, period_ns), kLongestRestNs)));
  }
  for (auto& [pid, process] : processes) process.sample(taken[pid]);
  publish(true);
}

void HostSampler::move_to(SamplesByPid& samples) {
  const std::lock_guard lock(mutex_);
  move_samples(fresh_, samples);
  std::erase_if(samples, [](const auto& entry) {
    return spool::now_ns() - entry.second.last_seen_ns > kLongestWaitOfEndedNs &&
           kill(static_cast<pid_t>(entry.first), 0) != 0;
  });
}

void HostSampler::finish(SamplesByPid& samples) {
  thread_.request_stop();
  thread_.join();
  move_to(samples);
}

}  // namespace ridgeline::launcher
