#include "collector/torch/observers.h"

#include <pthread.h>

#include <utility>

#include "collector/spool/beats.h"
#include "collector/spool/thread.h"
#include "collector/torch/call_reader.h"
#include "collector/torch/capture_stack.h"
#include "collector/torch/dormancy.h"
#include "collector/torch/large_integers.h"
#include "collector/torch/python_stack.h"
#include "collector/torch/site_finder.h"
#include "collector/torch/stack_fingerprint.h"
#include "schemas/step_names.h"

namespace ridgeline::torch {
namespace {

using spool::OperatorKind;

// The Python side marks what PyTorch would show only to its own profiler: annotations whose names start so.
constexpr std::string_view kMark = "ridgeline.";
constexpr std::string_view kKernelMark = "ridgeline.kernel:";
constexpr std::string_view kTritonMark = "ridgeline.triton:";
constexpr std::string_view kCompileMark = "ridgeline.compile:";
constexpr std::string_view kAutotuneMark = "ridgeline.autotune:";

struct Observing {
  Libtorch libtorch;
  CallReader reader;
  spool::HashedBytes no_site{""};
};
const Observing* observing = nullptr;
std::atomic<int> forks{0};
std::atomic<bool> has_seen{false};

// The context of a thread's recorded calls. Their ends may come after the thread's, so it is never freed.
struct Origin : Context {
  int32_t tid = 0;
  int forks_at_start = forks;
};

struct ThreadState {
  Origin* origin = new Origin;
  std::vector<int64_t> words;
  CaptureStack capture;
  SiteFinder sites;
  // What PyTorch's own operators and backward nodes call has their site, which the analyzer hands down.
  const Call* lends_its_site = nullptr;
  const Call* backward_node = nullptr;  // the outermost
  const Call* outermost_operator = nullptr;
  int64_t launch_start_ns = kUnknown;  // of a Triton kernel that is yet to be described
  // The compiler traces operators that never run, so they are muted until it times real kernels.
  std::vector<std::pair<const Call*, bool>> mutes;

  [[nodiscard]] bool is_muted() const { return !mutes.empty() && mutes.back().second; }
};
thread_local ThreadState* current = nullptr;

ThreadState& state_of_thread() {
  if (current != nullptr) return *current;
  // Unlike a thread_local's, its destructor does not run at exit, when operators still may.
  static const pthread_key_t kKey = [] {
    pthread_key_t key{};
    pthread_key_create(&key, [](void* state) {
      current = nullptr;
      delete static_cast<ThreadState*>(state);
    });
    return key;
  }();
  pthread_setspecific(kKey, current = new ThreadState);
  return *current;
}

// For the start of a call.
ThreadState& enter_observer() {
  copier_of_inputs = nullptr;
  return state_of_thread();
}

uint32_t key_of(const Call& call) { return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(&call) >> 3); }

// Null if it has none of its own.
const spool::HashedBytes* site_of(ThreadState& state, const Call& call, OperatorKind kind, std::string_view name,
                                  int64_t sequence) {
  // A DataLoader that waits for its workers may run no operator, and advice names its line.
  const bool is_wanted = kind != OperatorKind::annotation || name.starts_with("enumerate(Data");
  if (!is_wanted || state.lends_its_site != nullptr) return nullptr;
  if (kind == OperatorKind::backward_node || name.starts_with("autograd::engine")) {
    if (state.backward_node == nullptr) state.backward_node = &call;
    return nullptr;
  }
  // In the backward pass, only what checkpointing runs again has a number, and a line of its own.
  if (state.backward_node != nullptr && !known(sequence)) return nullptr;
  // An operator that a finalizer runs meanwhile must not enter the finder.
  state.lends_its_site = &call;
  const spool::HashedBytes* site = state.sites.find();
  if (!name.starts_with("aten::")) state.lends_its_site = nullptr;
  return site;
}

// Returns the context if the call was recorded.
Context* begin(ThreadState& state, const Call& call, OperatorKind kind, std::string_view name) {
  const bool recording = spool::recording();
  if (!recording && !is_capturing()) {
    consider_dormancy();
    return nullptr;
  }
  if (kind != OperatorKind::annotation && state.outermost_operator == nullptr) state.outermost_operator = &call;
  const int64_t sequence = observing->reader.sequence(call);
  // Before the inputs, since Python may run other operators while it is being asked.
  const spool::HashedBytes* found = site_of(state, call, kind, name, sequence);
  const spool::HashedBytes& site = found != nullptr ? *found : observing->no_site;
  const std::string_view inputs = kind == OperatorKind::annotation ? "" : observing->reader.inputs(call, state.words);
  name = spool::limited(name);
  if (is_capturing()) state.capture.push(&call, kind, name, inputs, site.bytes, sequence);
  if (!recording) return nullptr;
  if (!has_seen.load(std::memory_order_relaxed)) has_seen = true;
  spool::Thread& thread = spool::this_thread();
  state.origin->tid = thread.id();
  spool::Operator record{.tid = state.origin->tid, .sequence = sequence, .key = key_of(call), .kind = kind};
  const bool is_launched = kind == OperatorKind::triton_kernel && known(state.launch_start_ns);
  record.time_ns = is_launched ? state.launch_start_ns : thread.clock.now_ns();
  thread.stream.append(record, {{&record.name, name}, {&record.inputs, inputs}, {&record.site, site}});
  return state.origin;
}

Context* begin_marked(ThreadState& state, const Call& call, std::string_view name) {
  const bool is_autotuning = name.starts_with(kAutotuneMark);
  if (state.is_muted() && !is_autotuning) return nullptr;
  if (name.starts_with(kTritonMark))
    return begin(state, call, OperatorKind::triton_kernel, name.substr(kTritonMark.size()));
  const bool is_kernel = name.starts_with(kKernelMark);
  if (!is_kernel && !is_autotuning && !name.starts_with(kCompileMark))
    return begin(state, call, OperatorKind::annotation, name);
  if (!is_kernel) state.mutes.emplace_back(&call, !is_autotuning);
  return begin(state, call, OperatorKind::op, name.substr(name.find(':') + 1));
}

template <OperatorKind kKind>
ContextPointer on_start(const Call& call) noexcept {
  Context* context = nullptr;
  spool::guarded([&] {
    ThreadState& state = enter_observer();
    const std::string_view name = observing->libtorch.name_of(&call);
    if (kKind == OperatorKind::annotation && !name.starts_with(kMark) && !name.starts_with("Optimizer."))
      spool::beat_at_start_of_range(name);
    if (kKind == OperatorKind::annotation && name.starts_with(kMark)) {
      context = begin_marked(state, call, name);
    } else if (!state.is_muted()) {
      context = begin(state, call, kKind, name);
    }
  });
  return {context};
}

// TorchScript runs without Python, so the stack is the same for all that it calls.
ContextPointer on_script_start(const Call& call) noexcept {
  Context* context = nullptr;
  spool::guarded([&] {
    ThreadState& state = enter_observer();
    if (!state.is_muted()) context = begin(state, call, OperatorKind::op, observing->libtorch.name_of(&call));
    if (context != nullptr && state.lends_its_site == nullptr) state.lends_its_site = &call;
  });
  return {context};
}

void on_end(const Call& call, Context* context) noexcept {
  spool::guarded([&] {
    if (const auto* begun = static_cast<const Origin*>(context); begun != nullptr && begun->forks_at_start == forks) {
      spool::Thread& thread = spool::this_thread();
      spool::OperatorEnd record{.tid = begun->tid, .time_ns = thread.clock.now_ns(), .key = key_of(call)};
      thread.stream.append(record);
      const bool ends_site = current != nullptr && current->lends_its_site == &call;
      if (const spool::HashedBytes* next = ends_site ? current->sites.likely_next() : nullptr)
        thread.stream.expect(*next);
    }
    if (current == nullptr) return;
    current->capture.pop(&call);
    if (current->lends_its_site == &call) current->lends_its_site = nullptr;
    if (current->outermost_operator == &call) current->outermost_operator = nullptr;
    if (current->backward_node == &call) current->backward_node = nullptr;
    if (!current->mutes.empty() && current->mutes.back().first == &call) current->mutes.pop_back();
  });
}

// A step ends with its optimiser's. The stack tells apart optimisers that take turns.
void on_annotation_end(const Call& call, Context* context) noexcept {
  on_end(call, context);
  if (!spool::wants_beats()) return;
  spool::guarded([&] {
    const std::string_view name = observing->libtorch.name_of(&call);
    if (name.starts_with(kOptimizerStep))
      spool::beat(spool::BeatSource::optimizer, spool::mixed_key(spool::Control::key_of(name), place_of_thread()));
  });
}

}  // namespace

void observe(const Libtorch& libtorch, const Layout& layout) {
  observing = new Observing{libtorch, {libtorch, layout}};
  state_of_thread();  // so that no fork comes while its key is being made
  // What was open at a fork belongs to the parent.
  pthread_atfork(nullptr, nullptr, [] {
    ++forks;
    has_seen = false;
    current = nullptr;
  });
  const auto add = [&](decltype(Observer::start) start, Scope scope) {
    Observer observer{.start = start, .end = scope == kUserScope ? on_annotation_end : on_end};
    observer.scopes.at(scope) = true;
    return libtorch.add_global_observer(observer);
  };
  allow_dormancy(libtorch, {add(on_start<OperatorKind::op>, kOperatorScope), add(on_script_start, kScriptScope),
                            add(on_start<OperatorKind::backward_node>, kBackwardScope),
                            add(on_start<OperatorKind::annotation>, kUserScope)});
}

uint64_t place_of_thread() {
  const void* thread = readable_python_thread();
  FrameAddresses none{};
  return thread != nullptr ? fingerprint_of_stack(thread, none).value_or(0) : 0;
}

bool is_in_operator() {
  return current != nullptr && (current->outermost_operator != nullptr || known(current->launch_start_ns));
}

bool begin_early_launch() {
  ThreadState& state = state_of_thread();
  if (!spool::recording() || is_capturing() || known(state.launch_start_ns)) return false;
  state.launch_start_ns = spool::this_thread().start_short_call();
  return true;
}

void end_early_launch() {
  if (current != nullptr && known(std::exchange(current->launch_start_ns, kUnknown)))
    spool::this_thread().abandon_short_call();
}

const spool::HashedBytes* site_of_thread() {
  ThreadState& state = state_of_thread();
  if (state.lends_its_site != nullptr) return nullptr;
  // Any address serves to keep a finalizer's operators out of the finder.
  state.lends_its_site = reinterpret_cast<const Call*>(&state);
  const spool::HashedBytes* site = state.sites.find();
  state.lends_its_site = nullptr;
  return site;
}

bool has_seen_operators() { return has_seen; }

std::string_view describe_captured_node() { return current != nullptr ? current->capture.describe_node() : ""; }

}  // namespace ridgeline::torch
