// A run is tiled by its steps and by the stretches between them. docs/steps.md defines both.
#pragma once

#include <numeric>

#include "analyzer/base/time_range.h"
#include "analyzer/store/rows.h"

namespace ridgeline {

// An instant goes to the first that applies.
enum class Account { compute, communication, copy, idle };
inline constexpr std::array kAccountNames{"compute", "communication", "copy", "idle"};
inline const char* name_of(Account account) { return kAccountNames.at(static_cast<size_t>(account)); }

// Why a device is idle. Where slices nest, the earliest of these wins.
enum class IdleCause { data_loading, synchronization, allocation, launch, operators, host_other, device_gap };
inline constexpr std::array kIdleCauseNames{"data_loading", "synchronization", "allocation", "launch",
                                            "operators",    "host_other",      "device_gap"};
using TimeByCause = std::array<int64_t, kIdleCauseNames.size()>;

struct Ledger {
  std::array<int64_t, kAccountNames.size()> accounts{};
  TimeByCause idle_by_cause{};

  [[nodiscard]] int64_t operator[](Account account) const { return accounts.at(static_cast<size_t>(account)); }
  [[nodiscard]] int64_t operator[](IdleCause cause) const { return idle_by_cause.at(static_cast<size_t>(cause)); }
  [[nodiscard]] int64_t span_ns() const { return std::accumulate(accounts.begin(), accounts.end(), int64_t{0}); }
  // The idle time that a faster host would shorten.
  [[nodiscard]] int64_t dispatch_ns() const {
    return (*this)[IdleCause::launch] + (*this)[IdleCause::operators] + (*this)[IdleCause::host_other];
  }
  // A loader's operators are recorded too. It has the part of the recording's cost that dispatching cannot explain.
  [[nodiscard]] int64_t recording_in_loader(int64_t recording_ns) const {
    return std::max<int64_t>(0, std::min(recording_ns - dispatch_ns(), (*this)[IdleCause::data_loading]));
  }
  void add(const Ledger& other);
  void add_idle(IdleCause cause, int64_t ns);
};

enum class Phase : int64_t {
  start_up,
  warm_up,
  training,
  evaluation,
  prefill,
  decode,
  mixed,
  loop,  // steps whose meaning is unknown
  checkpoint,
  pause,
  shutdown
};
inline constexpr std::array kPhaseNames{"start_up", "warm_up", "training",   "evaluation", "prefill", "decode",
                                        "mixed",    "loop",    "checkpoint", "pause",      "shutdown"};
inline const char* name_of(Phase phase) { return kPhaseNames.at(static_cast<size_t>(phase)); }
constexpr bool consists_of_steps(Phase phase) { return phase >= Phase::warm_up && phase <= Phase::loop; }

// Why a step is set apart from the steady ones.
enum class WarmUp : int64_t {
  none,
  loading_kernels,
  autotuning,
  compilation,
  profiler_work,
  first_allocations,
  earlier_work,
  slow_first_run,
  unknown_start
};
inline constexpr size_t kWarmUpReasons = static_cast<size_t>(WarmUp::unknown_start) + 1;

// A step on one device; one that uses several has one of these for each. The stretches between steps are stored as
// steps too, without a number.
struct Step {
  int64_t number = 0;  // from 1
  int64_t part = 0;    // its position among the devices of its step
  Phase activity{};    // its phase, but a step of warm-up has that of the steps that it leads to
  int64_t kind = 0;    // tells loops of unknown meaning apart, and the later parts of a start-up from its first
  int64_t finder = 0;  // a position in step_finders()
  Id marker = 0;       // the name of the slice that marks it, or 0
  Id device = kUnknown;
  TimeRange run{0, 0};   // its share of the run, over all devices
  TimeRange time{0, 0};  // on its device
  TimeRange host{0, 0};  // in which its work was launched
  Ledger ledger;
  int64_t launches = 0;
  int64_t gpu_ns = 0;        // the sum of its work's times
  int64_t events = 0;        // on the host and on every device
  int64_t recording_ns = 0;  // an estimate of what recording added to it
  int64_t tokens = 0;        // 0 if they are unknown
  int64_t padding = 0;       // the rows that a graph of a fixed size is seen to add to them
  int64_t input_sizes = 0;   // a hash that is the same in any trace
  int64_t lacks_host = 0;    // the trace has only the GPU's work, so nothing tells why it is idle
  WarmUp warm_up = WarmUp::none;
  int64_t warm_up_ns = 0;  // the part of it that this reason explains

  [[nodiscard]] bool is_step() const { return consists_of_steps(activity); }
  [[nodiscard]] bool is_steady() const { return is_step() && warm_up == WarmUp::none; }
  [[nodiscard]] Phase phase() const { return warm_up != WarmUp::none ? Phase::warm_up : activity; }
};

}  // namespace ridgeline
