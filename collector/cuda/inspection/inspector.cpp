#include "collector/cuda/inspection/inspector.h"

#include <cstdlib>
#include <utility>

#include "collector/cuda/activities.h"
#include "collector/cuda/frameworks.h"
#include "collector/cuda/inspection/round.h"
#include "collector/cuda/stream_waits.h"
#include "collector/spool/thread.h"

namespace ridgeline::cuda {
namespace {

// A choice waits for the GPU. After the first few, choosing and measuring take a small share of the time.
constexpr int kPromptChoices = 4;
constexpr int64_t kShortestRestNs = 5'000'000'000, kRestPerDelay = 20;
// The range profiler launches this before each kernel that it counts.
constexpr std::string_view kCuptisKernel = "WaitNs";

thread_local bool is_in_call_that_may_launch = false;
thread_local bool is_measuring = false;  // and so holds the inspector's gate

class Inspector {
 public:
  void begin_call() {
    if (is_measuring) return;
    const std::lock_guard lock(gate_);
    if (!std::exchange(is_in_call_that_may_launch, true)) ++threads_in_calls_;
    if (!traces_work()) round_.reset();
    if (!spool::recording() || window_ == spool::control().window) return;
    window_ = spool::control().window;
    forget_all();
    // This shows that the trace was inspected, even if no kernel turns out to be.
    const int64_t now_ns = spool::now_ns();
    spool::Inspection mark{.start_ns = now_ns, .end_ns = now_ns};
    spool::this_thread().stream.append(mark);
  }

  void end_call() {
    if (std::exchange(is_in_call_that_may_launch, false)) --threads_in_calls_;
  }

  void before_launch(const Launch& launch, const CUpti_CallbackData& call) {
    if (is_measuring) return;
    std::unique_lock lock(gate_);
    if (has_failed_ || may_capture() || call.symbolName == nullptr) return;
    launched_ = all_.add_launch(launch, call);
    if (threads_in_calls_ > 1) return;
    record_ = {.start_ns = spool::now_ns()};
    const bool has_delayed = attempt([&] { return prepare(call); });
    if (!is_measuring) return has_delayed ? write_record({}) : void();
    all_.forget_launch(call.correlationId);
    stand_in_ = all_.usual_record(*launched_);
    stand_in_.correlationId = call.correlationId;
    if (const auto stream = number_of_stream(launch.stream, call)) stand_in_.streamId = *stream;
    const auto now_ns = static_cast<uint64_t>(spool::now_ns());
    stand_in_.end += now_ns - stand_in_.start;
    stand_in_.start = now_ns;
    const std::lock_guard measured(measured_mutex_);
    measured_.insert(call.correlationId);
    lock.release();
  }

  void after_launch(const CUpti_CallbackData& call, bool has_succeeded) {
    if (!std::exchange(is_measuring, false)) return;
    const std::lock_guard lock(gate_, std::adopt_lock);
    Findings findings;
    attempt([&] {
      has_succeeded = wait_for_gpu() && has_succeeded;
      if (round_) findings = round_->after_launch(*launched_);
      if (round_ && round_->is_over()) round_.reset();
      return true;
    });
    if (has_succeeded)
      std::tie(record_.correlation, record_.configuration) = std::pair(call.correlationId, launched_->number);
    if (has_succeeded) write_kernel(stand_in_);
    write_record(has_succeeded ? findings : Findings{});
  }

  bool add_record(const CUpti_ActivityKernel9& kernel) {
    if (kernel.name != nullptr && kernel.name == kCuptisKernel) return false;
    if (const std::lock_guard lock(measured_mutex_); measured_.contains(uint32_t{kernel.correlationId})) return false;
    all_.add_record(kernel);
    if (all_.is_new_in_graph(kernel)) {
      const auto time_ns = static_cast<int64_t>(kernel.start);
      spool::Inspection note{.start_ns = time_ns, .end_ns = time_ns, .correlation = kernel.correlationId};
      spool::this_thread().stream.append(note);
    }
    return true;
  }

  void interrupt() {
    const std::lock_guard lock(gate_);
    forget_all();
  }

 private:
  static bool wait_for_gpu() { return RIDGELINE_SYMBOL(cupti().driver, cuCtxSynchronize)() == CUDA_SUCCESS; }

  template <class Step>
  bool attempt(const Step& step) {
    try {
      return step();
    } catch (const std::exception& problem) {
      has_failed_ = true;
      round_.reset();
      spool::note(Anomaly::counters_unavailable, problem.what());
      return true;
    }
  }

  void forget_all() {
    round_.reset();
    all_.clear();
  }

  [[nodiscard]] bool may_choose() const {
    return all_.choices_since_new_kernel() < kPromptChoices ||
           record_.start_ns - last_delay_end_ns_ > std::max(kShortestRestNs, kRestPerDelay * delay_ns_);
  }

  // Returns whether it has held the program up.
  bool prepare(const CUpti_CallbackData& call) {
    bool has_delayed = round_ && round_->is_over();
    if (has_delayed) round_.reset();
    if (!round_ && all_.calls_for_choice(*launched_) && may_choose()) {
      delay_ns_ = 0, has_delayed = true;
      wait_for_gpu();
      cupti().flush(0);
      std::vector<Configurations::Handle> chosen = all_.choose(call.context, all_passes());
      if (!chosen.empty()) round_.emplace(all_, std::move(chosen));
    }
    if (!round_ || !round_->wants(*launched_)) return has_delayed;
    is_measuring = wait_for_gpu() && round_->before_launch();
    return true;
  }

  void write_record(const Findings& findings) {
    last_delay_end_ns_ = record_.end_ns = spool::now_ns();
    delay_ns_ += record_.end_ns - record_.start_ns;
    spool::this_thread().stream.append(record_,
                                       {{&record_.counts, findings.counts}, {&record_.stalls, findings.stalls}});
  }

  Configurations all_{secure_getenv(spool::kInspectVariable)};
  std::atomic<int> threads_in_calls_{0};
  std::mutex measured_mutex_;
  std::unordered_set<uint32_t> measured_;  // by correlation

  std::mutex gate_;  // for the rest
  std::optional<Round> round_;
  Configurations::Handle launched_;
  spool::Inspection record_{};
  CUpti_ActivityKernel9 stand_in_{};
  int64_t window_ = kUnknown;
  int64_t delay_ns_ = 0;  // since the last choice
  int64_t last_delay_end_ns_ = 0;
  bool has_failed_ = false;
};

Inspector& inspector() { return spool::immortal<Inspector>(); }

}  // namespace

bool inspects() {
  static const bool kIsAsked = secure_getenv(spool::kInspectVariable) != nullptr && (inspector(), true);
  return kIsAsked;
}

void begin_call_that_may_launch() { inspector().begin_call(); }
void end_call_that_may_launch() { inspector().end_call(); }
void inspect_before_launch(const Launch& launch, const CUpti_CallbackData& call) {
  inspector().before_launch(launch, call);
}
void inspect_after_launch(const CUpti_CallbackData& call, bool has_succeeded) {
  inspector().after_launch(call, has_succeeded);
}
bool inspect_record(const CUpti_ActivityKernel9& kernel) { return inspector().add_record(kernel); }
void inspect_module(const CUpti_ModuleResourceData& module) { keep_lines_of(module); }
void interrupt_inspection() { inspector().interrupt(); }

}  // namespace ridgeline::cuda
