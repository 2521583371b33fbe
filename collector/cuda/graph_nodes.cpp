#include "collector/cuda/graph_nodes.h"

#include <dlfcn.h>

#include <mutex>
#include <unordered_map>
#include <utility>

#include "collector/spool/session.h"

namespace ridgeline::cuda {
namespace {

using Operators = std::shared_ptr<const std::string>;

// Records may arrive after their graph is destroyed, so nodes are forgotten by age, a generation at a time.
constexpr size_t kBytesPerGeneration = 128 << 20;
constexpr size_t kBytesPerNode = 64;

struct Generation {
  std::unordered_map<uint64_t, Operators> by_node;
  std::unordered_map<std::string_view, Operators> distinct;
  size_t bytes = 0;
};

// CUPTI is never called under this lock.
struct Nodes {
  std::mutex mutex;
  Generation recent;
  Generation older;

  void add(uint64_t id, std::string_view description) {
    if (recent.bytes > kBytesPerGeneration) older = std::exchange(recent, {});
    auto found = recent.distinct.find(description);
    if (found == recent.distinct.end()) {
      const Operators operators = std::make_shared<std::string>(description);
      found = recent.distinct.emplace(*operators, operators).first;
      recent.bytes += description.size();
    }
    recent.by_node[id] = found->second;
    recent.bytes += kBytesPerNode;
  }
};

// Looked up as each capture starts, since PyTorch may be imported after CUDA is initialised.
std::atomic<const char* (*)(size_t*)> describe_node{nullptr};

void remember(CUgraphNode node, std::string_view description) {
  uint64_t id = 0;
  if (description.empty() || cupti().graph_node_id(node, &id) != CUPTI_SUCCESS) return;
  auto& nodes = spool::immortal<Nodes>();
  const std::lock_guard lock(nodes.mutex);
  nodes.add(id, description);
}

}  // namespace

void count_capture(int change) {
  const auto count = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "ridgeline_torch_count_capture"));
  if (count == nullptr) return;
  describe_node = reinterpret_cast<const char* (*)(size_t*)>(dlsym(RTLD_DEFAULT, "ridgeline_torch_describe_node"));
  count(change);
}

void on_node_captured(CUgraphNode node) {
  if (describe_node == nullptr) return;
  size_t size = 0;
  const char* description = describe_node.load()(&size);
  remember(node, {description, size});
}

void on_node_cloned(CUgraphNode original, CUgraphNode clone) {
  uint64_t id = 0;
  if (describe_node == nullptr || cupti().graph_node_id(original, &id) != CUPTI_SUCCESS) return;
  if (const Operators operators = operators_of_node(id)) remember(clone, *operators);
}

Operators operators_of_node(uint64_t id) {
  if (describe_node == nullptr) return nullptr;
  auto& nodes = spool::immortal<Nodes>();
  const std::lock_guard lock(nodes.mutex);
  if (const auto found = nodes.recent.by_node.find(id); found != nodes.recent.by_node.end()) return found->second;
  const auto found = nodes.older.by_node.find(id);
  if (found == nodes.older.by_node.end()) return nullptr;
  // A graph that still runs stays known.
  Operators operators = found->second;
  nodes.add(id, *operators);
  return operators;
}

}  // namespace ridgeline::cuda
