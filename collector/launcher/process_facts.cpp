#include "collector/launcher/process_facts.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <sstream>

#include "analyzer/base/files.h"
#include "schemas/spool.h"

namespace ridgeline::launcher {
namespace {

// OpenCL's drivers rather than its loader, which many programs link and never call.
constexpr std::array kGpuDrivers{"/libcuda.so",   "/libnvidia-opencl.so", "/libamdocl",
                                 "/libigdrcl.so", "/libRusticlOpenCL.so", "/libpocl.so"};

std::vector<pid_t> numbers_in(const fs::path& folder) {
  std::vector<pid_t> numbers;
  std::error_code ignored;
  for (fs::directory_iterator entry(folder, ignored); entry != end(entry); entry.increment(ignored)) {
    const std::string name = entry->path().filename();
    if (pid_t number = 0; std::from_chars(name.data(), name.data() + name.size(), number).ec == std::errc{})
      numbers.push_back(number);
  }
  return numbers;
}

// Only root may read another user's mappings, but anyone the names that CUDA and PyTorch give their threads.
LoadedFiles files_told_by_threads(pid_t pid) {
  LoadedFiles files;
  for (const pid_t thread : threads_of(pid)) {
    const std::string name = read_fact(pid, fmt::format("task/{}/comm", thread)).value_or("");
    files.gpu_driver = files.gpu_driver || name.starts_with("cuda-EvtHandlr");
    files.pytorch = files.pytorch || name.starts_with("pt_autograd") || name.starts_with("pt_main_thread");
  }
  return files;
}

}  // namespace

std::optional<std::string> read_fact(pid_t pid, std::string_view name) {
  const Descriptor file = open_file(fmt::format("/proc/{}/{}", pid, name), O_RDONLY);
  if (!file) return std::nullopt;
  std::string text;
  std::array<char, 4096> part{};
  for (ssize_t size = 0; (size = read(file.number(), part.data(), part.size())) > 0;) text.append(part.data(), size);
  return text;
}

std::vector<pid_t> all_processes() { return numbers_in("/proc"); }

std::vector<pid_t> threads_of(pid_t pid) { return numbers_in(fmt::format("/proc/{}/task", pid)); }

pid_t parent_of(pid_t pid) {
  // "PID (NAME) STATE PARENT ...", where the name may hold anything.
  const std::string line = read_fact(pid, "stat").value_or("");
  char state = 0;
  pid_t parent = 0;
  std::istringstream(line.substr(line.rfind(')') + 1)) >> state >> parent;
  return parent;
}

std::string name_of(pid_t pid) {
  const std::string line = read_fact(pid, "comm").value_or("");
  return line.substr(0, line.find('\n'));
}

std::string command_of(pid_t pid) { return read_fact(pid, "cmdline").value_or(""); }

std::optional<uid_t> user_of(pid_t pid) {
  constexpr std::string_view kLabel = "\nUid:";
  const std::string status = read_fact(pid, "status").value_or("");
  const size_t line = status.find(kLabel);
  if (line == std::string::npos) return std::nullopt;
  // The real, the effective, the saved, and the one for files.
  std::istringstream users(status.substr(line + kLabel.size()));
  uid_t user = 0;
  return users >> user >> user >> user >> user ? std::optional(user) : std::nullopt;
}

bool started_without(pid_t pid, std::string_view variable) {
  const std::optional<std::string> environment = read_fact(pid, "environ");
  if (!environment) return false;
  const std::string entries = '\0' + *environment;
  // setproctitle moves the environment away, and leaves padding in its place.
  const bool is_overwritten = entries.find(std::string_view("\0\0", 2)) != std::string::npos ||
                              entries.ends_with(' ') || entries.ends_with(std::string_view("  \0", 3));
  return !is_overwritten && entries.find(fmt::format("{}{}=", '\0', variable)) == std::string::npos;
}

LoadedFiles files_loaded_by(pid_t pid) {
  const std::optional<std::string> mappings = read_fact(pid, "maps");
  if (!mappings) return files_told_by_threads(pid);
  const auto holds = [&](const std::string& name) { return mappings->find(name) != std::string::npos; };
  // The list stops early if the process ends while it is read.
  const bool is_whole = holds("[stack]");
  return {.gpu_driver = std::ranges::any_of(kGpuDrivers, holds),
          .python = holds("/libpython3") || holds("/bin/python3"),
          .pytorch = holds("/libtorch_cpu.so"),
          .operator_collector = is_whole ? std::optional(holds("/libridgeline_torch.so")) : std::nullopt,
          .spool = holds(fmt::format("/{}\n", spool::kControlFile))};
}

}  // namespace ridgeline::launcher
