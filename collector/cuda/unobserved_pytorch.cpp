#include "collector/cuda/unobserved_pytorch.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <string>

#include "collector/cuda/frameworks.h"
#include "collector/spool/session.h"
#include "collector/spool/shut_out.h"
#include "schemas/pytorch_helpers.h"

namespace ridgeline::cuda {
namespace {

bool has_unobserved_pytorch() {
  return dlsym(RTLD_DEFAULT, "ridgeline_torch_attach") == nullptr &&
         dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

std::string start_of_command() {
  std::array<char, 4096> text{};
  const int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const ssize_t size = read(file, text.data(), text.size());
  close(file);
  return {text.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

}  // namespace

void observe_unobserved_pytorch() {
  if (!has_unobserved_pytorch() || is_pytorchs_helper(start_of_command())) return;
  void* collector = dlopen(path_of_collector("torch").c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (collector == nullptr) return;
  // prof-run may have seen it without that collector.
  spool::report_shut_out(0);
  reinterpret_cast<void (*)()>(dlsym(collector, "ridgeline_torch_start_late"))();
}

void note_unobserved_pytorch() {
  if (spool::control().wants_operators == 0 || !has_unobserved_pytorch()) return;
  // So that prof-run does not count it too.
  spool::report_shut_out(0);
  spool::note(Anomaly::operators_not_recorded,
              "It loaded PyTorch after CUDA had started. Load PyTorch first, or keep the entries of prof-run's "
              "PYTHONPATH and drop Python's -E, -I or -S.");
}

}  // namespace ridgeline::cuda
