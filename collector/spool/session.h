// A collector's link to the prof-run that started its program.
#pragma once

#include <string>
#include <string_view>

#include "schemas/spool.h"

namespace ridgeline::spool {

// Joins the recording named in the environment. If there is none, the collector must install nothing and call
// nothing else here.
bool attach(Collector collector);

[[gnu::visibility("hidden")]] inline Control* shared_control = nullptr;
inline Control& control() { return *shared_control; }
const std::string& directory();
// False while --steps waits for this process to begin its steps, and once it has done them.
bool is_in_own_steps();
inline bool recording() {
  return control().recording() && (!control().is_gated_by_steps.load(std::memory_order_relaxed) || is_in_own_steps());
}
// Every collector then stops at one moment, and costs the program nothing more.
bool close_if_launcher_died();

void count(Anomaly anomaly, uint64_t amount = 1);
// Counts the anomaly once and says what happened.
void note(Anomaly anomaly, std::string_view text);

// Runs collector code that the program or its driver called into: no exception may reach them.
template <class Function>
void guarded(const Function& function) noexcept {
  try {
    function();
  } catch (...) {
    count(Anomaly::collector_errors);
  }
}

// For what registers fork handlers: those registered while another thread forks do not run in its child, which would
// also inherit a held lock. So call this from a global's initialiser. If it fails, the first use tries again.
template <class Function>
bool make_at_load(const Function& make) noexcept {
  try {
    make();
    return true;
  } catch (...) {
    return false;
  }
}

// The one T of this library. It is never destroyed, because programs make GPU calls from exit handlers.
template <class T>
T& immortal() {
  static T* const instance = new T;
  return *instance;
}

}  // namespace ridgeline::spool
