// Drains a window while it is open, waits for what is in flight, and saves its trace.
#pragma once

#include "analyzer/sources/spool/recording.h"
#include "collector/launcher/child.h"
#include "collector/launcher/companion.h"
#include "collector/launcher/missed_processes.h"
#include "collector/launcher/result.h"
#include "collector/launcher/sampling/host_sampler.h"
#include "collector/launcher/window.h"

namespace ridgeline::launcher {

std::string how_to_recover(const Recording& recording);

class WindowRecorder {
 public:
  // `sampler` may be null. `start_ns` is when the window was asked for.
  WindowRecorder(Window& window, Recording& recording, spool::Control& control, Child& child, MissedProcesses& missed,
                 CounterSampler* sampler, int64_t start_ns)
      : window_(window),
        recording_(recording),
        control_(control),
        child_(child),
        missed_(missed),
        sampler_(sampler),
        recording_start_ns_(start_ns) {}

  void sample_host() { host_sampler_.emplace(control_); }
  void suggest_steps() { may_suggest_steps_ = true; }
  // Returns when the window has closed or the program has ended, with whoever asked for it to stop.
  std::optional<Caller> record();
  Outcome save(bool quiet);

 private:
  void drain_and_sleep();
  void suggest_steps_if_large();
  void wait_for_descendants();
  void note_how_it_ended();
  void wait_for_work_in_flight();
  void narrow_to_capture_range();

  Window& window_;
  Recording& recording_;
  spool::Control& control_;
  Child& child_;
  MissedProcesses& missed_;
  CounterSampler* sampler_;
  int64_t recording_start_ns_;
  std::optional<HostSampler> host_sampler_;
  SamplesByPid samples_;  // that the trace has not taken yet
  RecordingEnd end_;
  bool may_suggest_steps_ = false;
  bool has_opened_ = false;
  bool waited_for_descendants_ = false;
};

}  // namespace ridgeline::launcher
