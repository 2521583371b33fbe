#include "collector/cuda/graph_nodes.h"

#include <mutex>
#include <unordered_map>
#include <utility>

#include "collector/cuda/frameworks.h"
#include "collector/cuda/libraries/hooks.h"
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

std::atomic<bool> has_nodes{false};
// The live clones of the instantiation that this thread is in.
thread_local std::unordered_map<CUgraphNode, Operators>* clones = nullptr;

void remember(CUgraphNode node, std::string_view description) {
  uint64_t id = 0;
  if (description.empty() || cupti().graph_node_id(node, &id) != CUPTI_SUCCESS) return;
  auto& nodes = spool::immortal<Nodes>();
  const std::lock_guard lock(nodes.mutex);
  nodes.add(id, description);
  has_nodes = true;
}

}  // namespace

void on_node_captured(CUgraphNode node) {
  std::string levels;
  describe_framework_node(levels);
  describe_library_node(levels);
  if (levels.size() <= spool::kMaxDefinitionBytes) remember(node, levels);
}

void on_node_cloned(CUgraphNode original, CUgraphNode clone) {
  uint64_t id = 0;
  if (!has_nodes || cupti().graph_node_id(original, &id) != CUPTI_SUCCESS) return;
  const Operators operators = operators_of_node(id);
  if (operators == nullptr) return;
  remember(clone, *operators);
  if (clones != nullptr) (*clones)[clone] = operators;
}

void on_instantiation_begun() { delete std::exchange(clones, new std::unordered_map<CUgraphNode, Operators>); }

void on_node_destroyed(CUgraphNode node) {
  if (clones != nullptr) clones->erase(node);
}

void on_instantiation_ended(bool has_succeeded) {
  const std::unique_ptr<const std::unordered_map<CUgraphNode, Operators>> made(std::exchange(clones, nullptr));
  if (made == nullptr || !has_succeeded) return;
  for (const auto& [node, operators] : *made) remember(node, *operators);
}

Operators operators_of_node(uint64_t id) {
  if (!has_nodes) return nullptr;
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
