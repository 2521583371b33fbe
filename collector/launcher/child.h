// The recorded program: starting it, passing on signals, and learning how it ended.
#pragma once

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "collector/launcher/companion.h"
#include "schemas/vocabulary.h"

namespace ridgeline::launcher {

struct CannotStart : std::runtime_error {
  CannotStart(const std::string& message, int exit_status) : std::runtime_error(message), status(exit_status) {}
  int status;  // as a shell gives it: 127 if not found, else 126
};

// Searches PATH as a shell does. Throws CannotStart.
std::string find_program(const std::string& name);

// A shell goes on with its script after Ctrl+C unless the command dies of that signal.
[[noreturn]] void die_of_interrupt();

// Its own thread takes this process's signals, so they are passed on however long the caller is busy.
class Child {
 public:
  // Throws CannotStart.
  Child(const std::string& program, const std::vector<std::string>& arguments,
        const std::vector<std::string>& environment);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] bool ended() const { return known(end_ns_); }
  // These are valid once it has ended.
  [[nodiscard]] int64_t end_ns() const { return end_ns_; }
  [[nodiscard]] int exit_status() const;   // 128+N for a signal
  [[nodiscard]] int fatal_signal() const;  // 0 if no signal ended it

  // Whether processes that it started outlive it.
  [[nodiscard]] bool has_descendants() const { return has_descendants_; }
  // Whether a signal has asked for the run to end.
  [[nodiscard]] bool interrupted() const { return interrupted_; }
  [[nodiscard]] bool died_of_ctrl_c() const { return ctrl_c_ && ended() && fatal_signal() == SIGINT; }
  // Whether SIGTERM has reached us, or ended the program.
  [[nodiscard]] bool terminated() const { return terminated_ || (ended() && fatal_signal() == SIGTERM); }

  // Sends the program SIGTERM. Returns false if it has ended already.
  [[nodiscard]] bool terminate() const;

  // That is, if signals end prof-run itself before the trace is saved.
  void say_if_abandoned(std::string words);

  // Returns early when the program or its last descendant ends.
  void sleep(int64_t ns);

 private:
  void watch();
  void reap();
  void on_signal(const siginfo_t& signal);
  bool went_to_whole_group(const siginfo_t& signal);

  pid_t pid_ = 0;
  std::set<pid_t> inherited_children_;  // such as the tee of a shell's >(tee log); they are not the program's
  sigset_t watched_{};
  std::optional<SignalWitness> witness_;
  std::string on_abandon_;
  std::atomic<int> wait_status_{0};
  std::atomic<int64_t> end_ns_{kUnknown};
  std::atomic<bool> has_descendants_{true};
  std::atomic<bool> interrupted_{false};
  std::atomic<bool> ctrl_c_{false};
  std::atomic<bool> terminated_{false};
  std::atomic<bool> stopping_{false};
  int interrupts_since_end_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::thread watcher_;
};

}  // namespace ridgeline::launcher
