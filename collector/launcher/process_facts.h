// What /proc says about a process. One that is gone, or hidden from us, has nothing to say.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace ridgeline::launcher {

// A file in its folder.
std::optional<std::string> read_fact(pid_t pid, std::string_view name);

std::vector<pid_t> all_processes();

std::vector<pid_t> threads_of(pid_t pid);

// 0 if it has none.
pid_t parent_of(pid_t pid);

std::string name_of(pid_t pid);

// Its arguments, each ending with a NUL.
std::string command_of(pid_t pid);

// The user whose files it may open.
std::optional<uid_t> user_of(pid_t pid);

// Whether it was started without this variable.
bool started_without(pid_t pid, std::string_view variable);

struct LoadedFiles {
  bool gpu_driver = false;
  bool python = false;
  bool pytorch = false;
  std::optional<bool> operator_collector;  // if that is known
  bool spool = false;
};
LoadedFiles files_loaded_by(pid_t pid);

}  // namespace ridgeline::launcher
