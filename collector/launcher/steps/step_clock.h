// Follows a program's beats while tracing is off, decides when its steps are steady, and has its processes record some.
#pragma once

#include <map>

#include "analyzer/base/files.h"
#include "analyzer/store/header.h"
#include "collector/launcher/steps/rhythm.h"
#include "schemas/spool.h"

namespace ridgeline::launcher {

struct WantedSteps {
  int64_t count = 0;
  uint64_t range = 0;  // the key of --step's name, or 0
};

class StepClock {
 public:
  // The clock runs for as long as this lives.
  StepClock(WantedSteps wanted, spool::Control& control, fs::path spool_folder);
  StepClock(const StepClock&) = delete;
  StepClock& operator=(const StepClock&) = delete;
  ~StepClock();

  // Call it about a hundred times a second.
  void listen();
  // Once it returns true, the steps have been timed, and the collectors may wake up.
  bool choose_steady_steps();
  // Whether the program has been at work for long without anything that looks like a step.
  [[nodiscard]] bool is_at_a_loss() const;

  // Just before the window opens.
  void arm_gates();
  [[nodiscard]] bool has_recorded_steps() const;
  // Unknown unless steps were recorded.
  [[nodiscard]] TimedSteps timed_steps() const;

 private:
  struct Process {
    Mapping file;
    std::map<uint64_t, Rhythm> rhythms;  // by key

    [[nodiscard]] spool::Beats& beats() const { return *reinterpret_cast<spool::Beats*>(file.bytes().data()); }
  };
  struct Choice {
    Process* process;
    uint64_t key;
    Pace pace;

    [[nodiscard]] const Rhythm& rhythm() const { return process->rhythms.at(key); }
  };

  void find_processes();
  [[nodiscard]] bool observes_pytorch() const;
  [[nodiscard]] int64_t turns_to_record() const;
  [[nodiscard]] spool::WantedBeats beats_to_hear() const;
  template <class Test>
  [[nodiscard]] bool any_alive(const Test& test) const;
  [[nodiscard]] std::optional<Choice> follower_in(Process& process, const Choice& leader) const;

  WantedSteps wanted_;
  spool::Control& control_;
  fs::path folder_;
  bool has_run_from_start_;
  bool has_had_cheap_steps_ = false;
  int64_t now_ns_ = 0;
  int64_t next_search_ns_ = 0;
  int64_t next_choice_ns_ = 0;
  int64_t at_work_since_ns_ = kUnknown;
  std::map<fs::path, Process> processes_;
  std::vector<Choice> chosen_;  // the leader first
};

}  // namespace ridgeline::launcher
