#include "collector/launcher/child.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "analyzer/base/files.h"
#include "analyzer/base/secrets.h"
#include "analyzer/base/unfinished_files.h"
#include "collector/launcher/file_size_limit.h"
#include "collector/launcher/process_facts.h"
#include "schemas/spool.h"

namespace ridgeline::launcher {
namespace {

constexpr int kNotRunnable = 126;
constexpr int kNotFound = 127;

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

bool is_runnable(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

std::set<pid_t> own_children() {
  std::set<pid_t> children;
  siginfo_t unused{};
  if (waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) != 0) return children;
  for (const pid_t pid : all_processes()) {
    if (parent_of(pid) == getpid()) children.insert(pid);
  }
  return children;
}

[[noreturn]] void fail_to_start(const std::string& program, int error) {
  const std::string reason = error == ENOENT ? "its interpreter is missing; check its #! line or its architecture"
                                             : std::generic_category().message(error);
  throw CannotStart(fmt::format("cannot run {}: {}.", program, reason), error == ENOENT ? kNotFound : kNotRunnable);
}

}  // namespace

std::string find_program(const std::string& name) {
  std::error_code ignored;
  if (name.find('/') != std::string::npos) {
    if (is_runnable(name)) return name;
    if (!fs::exists(name, ignored))
      throw CannotStart(fmt::format("cannot run {}: no such file.", without_secrets(name)), kNotFound);
    const char* reason = fs::is_directory(name, ignored) ? "it is a folder"
                         : name.ends_with(".py")         ? "it is not executable. Put `python3` before it"
                                                         : "it is not executable. Try chmod +x";
    throw CannotStart(fmt::format("cannot run {}: {}.", name, reason), kNotRunnable);
  }
  const char* search_path = std::getenv("PATH");
  std::istringstream folders(search_path != nullptr ? search_path : "/usr/local/bin:/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path path = fs::path(folder.empty() ? "." : folder) / name;
    if (is_runnable(path)) return path;
  }
  // It may be a whole command in quotes, or a variable.
  const std::string shown = without_secrets(name);
  std::string remedy = "Check its name, or give its path.";
  if (name.find('=') != std::string::npos) remedy = "Set variables before prof-run, or put `env` before them.";
  if (fs::is_regular_file(name, ignored)) {
    remedy = name.ends_with(".py") ? "Put `python3` before it." : fmt::format("For the one here, write ./{}.", name);
  }
  throw CannotStart(fmt::format("cannot run {}: it is not on PATH. {}", shown, remedy), kNotFound);
}

void die_of_interrupt() {
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  signal(SIGINT, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &interrupt, nullptr);
  raise(SIGINT);
  // A container's first process is immune.
  _exit(128 + SIGINT);
}

Child::Child(const std::string& program, const std::vector<std::string>& arguments,
             const std::vector<std::string>& environment)
    : inherited_children_(own_children()) {
  const std::vector<char*> argument_pointers = pointers_to(arguments);
  const std::vector<char*> environment_pointers = pointers_to(environment);
  sigemptyset(&watched_);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU}) {
    sigaddset(&watched_, signal);
  }
  sigset_t blocked = watched_;
  // A closed pipe must be an error from write, not the end of the recording.
  sigaddset(&blocked, SIGPIPE);
  sigset_t inherited_mask;
  pthread_sigmask(SIG_BLOCK, &blocked, &inherited_mask);
  const sighandler_t inherited_child_action = signal(SIGCHLD, SIG_DFL);
  // Orphans become our children, so we can tell when the last has gone.
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start(program, errno);
  const Descriptor failure(ends[0]);
  pid_ = fork();
  if (pid_ == 0) {
    signal(SIGCHLD, inherited_child_action);
    sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
    restore_file_size_limit();
    execvpe(program.c_str(), argument_pointers.data(), environment_pointers.data());
    const int error = errno;
    _exit(write(ends[1], &error, sizeof(error)) > 0 ? kNotFound : kNotRunnable);
  }
  int error = errno;
  close(ends[1]);
  if (pid_ < 0 || read(failure.number(), &error, sizeof(error)) > 0) fail_to_start(program, error);
  // After the program, so that it sees no signal that the program missed.
  inherited_children_.insert(witness_.emplace().pid());
  watcher_ = std::thread([this] { watch(); });
}

Child::~Child() {
  stopping_ = true;
  pthread_kill(watcher_.native_handle(), SIGCHLD);
  watcher_.join();
}

int Child::fatal_signal() const {
  const int status = wait_status_;
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

int Child::exit_status() const {
  const int status = wait_status_;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool Child::terminate() const { return !ended() && kill(pid_, SIGTERM) == 0; }

void Child::say_if_abandoned(std::string words) {
  const std::lock_guard lock(mutex_);
  on_abandon_ = std::move(words);
}

void Child::sleep(int64_t ns) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, std::chrono::nanoseconds(ns));
}

void Child::watch() {
  while (!stopping_) {
    siginfo_t signal{};
    if (sigwaitinfo(&watched_, &signal) < 0) continue;
    // Our own limit on processor time is not the program's.
    if (signal.si_signo == SIGXCPU && signal.si_code == SI_KERNEL) continue;
    if (signal.si_signo == SIGINT && signal.si_code == SI_KERNEL) ctrl_c_ = true;
    reap();
    if (signal.si_signo != SIGCHLD) on_signal(signal);
  }
}

void Child::reap() {
  for (;;) {
    int status = 0;
    const pid_t pid = waitpid(-1, &status, WNOHANG);

    if (pid <= 0) break;
    if (pid != pid_ || ended()) continue;
    wait_status_ = status;
    end_ns_ = spool::now_ns();
  }
  if (!ended()) return;
  has_descendants_ = !std::ranges::includes(inherited_children_, own_children());
  changed_.notify_all();
}

bool Child::went_to_whole_group(const siginfo_t& signal) {
  const int number = signal.si_signo;
  if (!witness_->also_got(signal)) return signal.si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
  // `timeout` signals its child and then its group, and the witness has accounted for both.
  sigset_t same;
  sigemptyset(&same);
  sigaddset(&same, number);
  constexpr timespec kAtOnce{};
  sigtimedwait(&same, nullptr, &kAtOnce);
  return true;
}

void Child::on_signal(const siginfo_t& signal) {
  const int number = signal.si_signo;
  if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT) interrupted_ = true;
  if (number == SIGTERM) terminated_ = true;
  if (!ended()) {
    // A second delivery could kill a program that is saving its state after the first.
    if (!went_to_whole_group(signal) || getpgid(pid_) != getpgrp()) kill(pid_, number);
    return;
  }
  changed_.notify_all();
  // The first may be the very press that ended the program.
  if (number == SIGINT && ++interrupts_since_end_ >= 2) {
    const std::lock_guard lock(mutex_);
    remove_unfinished_files();
    std::cerr << on_abandon_ << std::endl;
    if (ctrl_c_) die_of_interrupt();
    _exit(128 + SIGINT);
  }
}

}  // namespace ridgeline::launcher
