// What python/_ridgeline_torch.py and the CUDA collector call.
#include <cstdlib>
#include <string>

#include "collector/spool/beats.h"
#include "collector/spool/thread.h"
#include "collector/torch/capture_stack.h"
#include "collector/torch/collections.h"
#include "collector/torch/dormancy.h"
#include "collector/torch/large_integers.h"
#include "collector/torch/late_start.h"
#include "collector/torch/observers.h"
#include "collector/torch/probe.h"
#include "collector/torch/python_stack.h"
#include "collector/torch/stack_fingerprint.h"

namespace ridgeline::torch {
namespace {

std::atomic<bool> is_observing{false};

// A program may use libtorch from C++ first, and import it in Python later.
template <class Probe>
void observe_once(const Probe& probe) {
  if (is_observing) return;
  const Libtorch libtorch = find_libtorch();
  const Layout layout = probe(libtorch);
  if (!is_observing.exchange(true)) observe(libtorch, layout);
}

void start_late() {
  if (dlopen("libtorch_python.so", RTLD_LAZY | RTLD_NOLOAD) != nullptr) return install_hooks_in_running_python();
  if (spool::control().wants_operators == 0) return;
  if (secure_getenv(spool::kMemoryVariable) != nullptr) spool::count(Anomaly::memory_not_recorded);
  observe_once(probe_through_operator);
  std::atexit([] { spool::guarded(forbid_dormancy); });
}

}  // namespace
}  // namespace ridgeline::torch

using namespace ridgeline;

extern "C" void ridgeline_torch_join_group(int rank, int ranks) {
  if (!spool::attach(spool::kTorchCollector)) return;
  spool::guarded([&] {
    spool::ProcessGroup record{.place = {rank, ranks}};
    spool::this_thread().stream.append(record);
  });
}

// For the CUDA collector, when it finds PyTorch loaded and unobserved.
extern "C" void ridgeline_torch_start_late() {
  if (!spool::attach(spool::kTorchCollector)) return;
  spool::guarded([] {
    try {
      torch::start_late();
    } catch (const torch::Unsupported& problem) {
      if (spool::control().wants_operators != 0)
        spool::note(Anomaly::operators_not_recorded, std::string("It cannot be read safely: ") + problem.what() + ".");
    }
  });
}

// Nothing below may be called unless this returns 1.
extern "C" int ridgeline_torch_attach() {
  return spool::attach(spool::kTorchCollector) && spool::control().wants_operators != 0 ? 1 : 0;
}

extern "C" void ridgeline_torch_report(const char* problem) {
  spool::guarded([&] { spool::note(Anomaly::operators_not_recorded, problem); });
}

extern "C" void ridgeline_torch_tolerate_large_integers(void (*overflow)()) {
  spool::guarded([&] { torch::tolerate_large_integers(overflow); });
}

// Returns why operators cannot be recorded, or null once they are.
extern "C" const char* ridgeline_torch_start(void (*make_probe)()) {
  const char* problem = "the collector failed";
  spool::guarded([&] {
    try {
      torch::observe_once([&](const torch::Libtorch& libtorch) { return probe_through_python(libtorch, make_probe); });
      problem = nullptr;
    } catch (const torch::Unsupported& unsupported) {
      problem = (spool::immortal<std::string>() = unsupported.what()).c_str();
    }
  });
  return problem;
}

// Call it with the GIL, and the members of ProgramCode. Returns a function for gc.callbacks, or else null.
extern "C" torch::PyObject* ridgeline_torch_follow_python(const char* const* installed_folders, int count,
                                                          const torch::PyObject* module_call,
                                                          const torch::PyObject* command_globals) {
  torch::PyObject* callback = nullptr;
  spool::guarded([&] {
    torch::start_reading_stacks({{installed_folders, installed_folders + count}, module_call, command_globals});
    callback = torch::make_collection_callback();
  });
  return callback;
}

extern "C" void ridgeline_torch_learn_frames(const torch::PyObject* module_call) {
  spool::guarded([&] { torch::learn_frames(module_call); });
}

// As the interpreter exits.
extern "C" void ridgeline_torch_leave_python() {
  torch::stop_reading_stacks();
  spool::guarded(torch::forbid_dormancy);
}

extern "C" void ridgeline_torch_count_capture(int change) {
  torch::count_capture(change);
  if (change > 0) spool::guarded(torch::wake_observers);
}

extern "C" const char* ridgeline_torch_describe_node(size_t* size) {
  std::string_view description;
  spool::guarded([&] { description = torch::describe_captured_node(); });
  *size = description.size();
  return description.data();
}

extern "C" int ridgeline_torch_is_in_operator() { return torch::is_in_operator() ? 1 : 0; }

extern "C" const spool::HashedBytes* ridgeline_torch_find_site() {
  const spool::HashedBytes* site = nullptr;
  if (torch::readable_python_thread() != nullptr) spool::guarded([&] { site = torch::site_of_thread(); });
  return site;
}

extern "C" uint64_t ridgeline_torch_place() { return torch::place_of_thread(); }

extern "C" int ridgeline_torch_wants_beats() { return spool::wants_beats() ? 1 : 0; }

// So that the step clock waits for its steps.
extern "C" void ridgeline_torch_announce_optimizer() {
  spool::guarded([] { spool::beat(spool::BeatSource::optimizer, static_cast<uint64_t>(spool::now_ns())); });
}

extern "C" int64_t ridgeline_torch_put_document(const char* text) {
  int64_t key = 0;
  spool::guarded([&] { key = spool::put_document(text); });
  return key;
}

extern "C" int ridgeline_torch_begin_launch() {
  bool is_early = false;
  spool::guarded([&] { is_early = torch::begin_early_launch(); });
  return is_early ? 1 : 0;
}

extern "C" void ridgeline_torch_end_launch() { spool::guarded(torch::end_early_launch); }

extern "C" void ridgeline_torch_name_thread(const char* name) {
  spool::guarded([&] {
    spool::Thread& thread = spool::this_thread();
    spool::ThreadName record{.tid = thread.id(), .chosen_by_program = 1};
    thread.stream.append(record, {{&record.name, spool::limited(name)}});
  });
}
