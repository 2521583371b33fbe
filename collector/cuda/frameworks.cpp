#include "collector/cuda/frameworks.h"

#include <dlfcn.h>

namespace ridgeline::cuda {
namespace {

// The collectors share no C++ runtime, so only what needs no freeing passes between them.
struct FrameworkCollector {
  std::atomic<int (*)()> is_in_operator{nullptr};
  std::atomic<const char* (*)(size_t*)> describe_node{nullptr};
};

std::array<FrameworkCollector, 2> collectors;  // from the outermost
std::atomic<void (*)(int)> count_pytorch_capture{nullptr};
std::atomic<const spool::HashedBytes* (*)()> find_python_site{nullptr};
std::atomic<uint64_t (*)()> find_python_place{nullptr};
std::atomic<int> open_captures{0};

template <class Function>
void resolve_once(std::atomic<Function*>& function, void* library, const char* name) {
  if (function == nullptr) function = reinterpret_cast<Function*>(dlsym(library, name));
}

}  // namespace

void find_framework_collectors() {
  resolve_once(collectors[0].is_in_operator, RTLD_DEFAULT, "ridgeline_torch_is_in_operator");
  resolve_once(collectors[0].describe_node, RTLD_DEFAULT, "ridgeline_torch_describe_node");
  resolve_once(count_pytorch_capture, RTLD_DEFAULT, "ridgeline_torch_count_capture");
  resolve_once(find_python_site, RTLD_DEFAULT, "ridgeline_torch_find_site");
  resolve_once(find_python_place, RTLD_DEFAULT, "ridgeline_torch_place");
  // NVTX loads it only at a program's first range.
  static void* const nvtx = dlopen(path_of_collector("nvtx").c_str(), RTLD_NOW);
  if (nvtx == nullptr) return;
  resolve_once(collectors[1].is_in_operator, nvtx, "ridgeline_nvtx_is_in_operator");
  resolve_once(collectors[1].describe_node, nvtx, "ridgeline_nvtx_describe_node");
}

void count_capture(int change) {
  if (change > 0) find_framework_collectors();
  if (change > 0 || open_captures > 0) open_captures += change;
  if (const auto count = count_pytorch_capture.load()) count(change);
}

bool may_capture() { return open_captures.load(std::memory_order_relaxed) > 0; }

bool is_in_framework_operator() {
  return std::ranges::any_of(collectors, [](const FrameworkCollector& collector) {
    const auto ask = collector.is_in_operator.load(std::memory_order_relaxed);
    return ask != nullptr && ask() != 0;
  });
}

void describe_framework_node(std::string& levels) {
  for (const FrameworkCollector& collector : collectors) {
    size_t size = 0;
    const auto describe = collector.describe_node.load();
    if (const char* description = describe != nullptr ? describe(&size) : nullptr) levels.append(description, size);
  }
}

const spool::HashedBytes* python_site() {
  const auto find = find_python_site.load(std::memory_order_relaxed);
  return find != nullptr ? find() : nullptr;
}

uint64_t python_place() {
  const auto find = find_python_place.load(std::memory_order_relaxed);
  return find != nullptr ? find() : 0;
}

std::string path_of_collector(std::string_view name) {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(path_of_collector), &library);
  const std::string path = library.dli_fname;
  return path.substr(0, path.rfind('/')) + "/libridgeline_" + std::string(name) + ".so";
}

}  // namespace ridgeline::cuda
