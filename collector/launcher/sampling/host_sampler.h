// Samples the program's processes from a thread of prof-run's, which as their ancestor may read them.
#pragma once

#include <mutex>
#include <thread>

#include "analyzer/sources/spool/thread_samples.h"
#include "schemas/spool.h"

namespace ridgeline::launcher {

class HostSampler {
 public:
  // It samples while the control block says to record. Block the signals that prof-run waits for first.
  explicit HostSampler(const spool::Control& control);

  // Adds what is new. It keeps a bounded number for each process, until a while after that has ended.
  void move_to(SamplesByPid& samples);
  // The same, but it takes no more.
  void finish(SamplesByPid& samples);

 private:
  void run(const std::stop_token& stop);

  const spool::Control& control_;
  std::mutex mutex_;
  SamplesByPid fresh_;
  std::jthread thread_;
};

}  // namespace ridgeline::launcher
