#include "analyzer/analysis/operators/modules.h"

#include <set>

#include "analyzer/base/pattern.h"
#include "analyzer/base/stable_sort.h"

namespace ridgeline {
namespace {

constexpr int64_t kDeepestModule = 64;

struct Branch {
  ModuleNode own;  // without the branches inside it
  char separator = '.';
  int64_t instances = 0;  // the modules that it stands for
  std::map<std::string, Branch> inside;

  Branch& at(std::string_view path) {
    const char between = separator_of_modules(path);
    Branch* branch = this;
    for (int64_t depth = 0; depth == 0 || !path.empty(); ++depth) {
      const std::string_view part = depth < kDeepestModule ? path.substr(0, path.find(between)) : path;
      branch = &branch->inside[std::string(part)];
      branch->separator = between;
      branch->instances = 1;
      path.remove_prefix(std::min(path.size(), part.size() + 1));
    }
    return *branch;
  }
};

void add_totals(ModuleNode& sum, const ModuleNode& part) {
  for (const auto field : {&ModuleNode::calls, &ModuleNode::gpu_ns, &ModuleNode::forward_ns, &ModuleNode::backward_ns})
    accumulate(sum.*field, part.*field);
  add_times(sum.flops, part.flops, 1);
  if (sum.members == nullptr) sum.members = std::make_shared<Members>();
  if (part.members != nullptr) sum.members->work.insert(part.members->work.begin(), part.members->work.end());
}

void merge_branches(Branch& into, const Branch& other) {
  add_totals(into.own, other.own);
  into.separator = other.separator;
  into.instances += other.instances;
  for (const auto& [name, branch] : other.inside) merge_branches(into.inside[name], branch);
}

void merge_layers(Branch& parent) {
  std::map<std::pair<std::string, std::set<std::string>>, std::vector<std::string>> alike;
  for (const auto& [name, branch] : parent.inside) {
    const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    std::set<std::string> parts;
    for (const auto& [part, inner] : branch.inside) parts.insert(part);
    if (stem != name && !parts.empty()) alike[{stem, parts}].push_back(name);
  }
  for (const auto& [kind, names] : alike) {
    if (names.size() < 2) continue;
    // Layers of another kind may have taken the plain name.
    std::string name = kind.first + "*";
    while (parent.inside.contains(name)) name += '*';
    Branch& merged = parent.inside[name];
    for (const std::string& each : names) merge_branches(merged, parent.inside.extract(each).mapped());
    merged.own.layers = merged.instances;
  }
  for (auto& [name, branch] : parent.inside) merge_layers(branch);
}

// The branch's own node comes first.
std::vector<ModuleNode> flattened(const Branch& branch, const std::string& path, int64_t depth) {
  std::vector<ModuleNode> nodes{
      {.path = path, .depth = depth, .layers = branch.own.layers, .self_gpu_ns = branch.own.gpu_ns}};
  add_totals(nodes[0], branch.own);
  std::vector<std::vector<ModuleNode>> parts;
  for (const auto& [name, inner] : branch.inside) {
    parts.push_back(flattened(inner, depth < 0 ? name : (path + inner.separator).append(name), depth + 1));
    parts.back()[0].name = name;
    add_totals(nodes[0], parts.back()[0]);
  }
  sort_stably(parts, std::greater{}, [](const std::vector<ModuleNode>& part) { return part[0].gpu_ns; });
  for (std::vector<ModuleNode>& part : parts) std::ranges::move(part, std::back_inserter(nodes));
  return nodes;
}

}  // namespace

ModuleTree module_tree_of(const Selection& selection, const Roofline& roofline, bool merges_layers) {
  const Trace& trace = selection.trace();
  Branch root;
  const auto level_of = [&](const PathKey& key) {
    return key.path > 0 ? trace.operator_path(key.path)[0] : OperatorLevel{};
  };
  // Calls count whole for their FLOPs, so some of this work may lie outside the selected time.
  for (const Roofline::GatheredWork& work : roofline.work) {
    if (work.flops)
      add_times(root.at(trace.site_of_label(level_of(work.key).operator_label).module).own.flops, work.flops, 1);
  }
  for (const auto& [key, totals] : selection.path_totals()) {
    const OperatorLevel level = level_of(key);
    if (level.pass == Pass::compilation) continue;
    const int64_t ns = totals.gpu_ns + totals.waiting_ns;
    ModuleNode& own = root.at(trace.site_of_label(level.operator_label).module).own;
    add_totals(own, {.calls = level.is_first_own_work != 0 ? totals.calls : 0,
                     .gpu_ns = ns,
                     .forward_ns = level.pass == Pass::forward ? ns : 0,
                     .backward_ns = level.pass == Pass::backward ? ns : 0});
    own.members->add_work(key);
  }
  if (merges_layers) merge_layers(root);
  ModuleTree tree{flattened(root, "", -1)};
  tree.gpu_ns = tree.nodes[0].gpu_ns;
  tree.nodes.erase(tree.nodes.begin());
  return tree;
}

std::string with_layers_merged(std::string path) {
  static const Pattern kNumbered("^(.*[._])[0-9]+([./].*)$");
  for (std::vector<std::string> parts; !(parts = kNumbered.groups_in(path)).empty();) path = parts[1] + "*" + parts[2];
  return path;
}

ModuleShare costliest_module(const TimeBySite& times) {
  TimeBySite merged;
  int64_t all_ns = 0;
  for (const auto& [site, ns] : times) {
    accumulate(merged[{.module = with_layers_merged(site.module)}], ns);
    accumulate(all_ns, ns);
  }
  const Site most = costliest_of(merged);
  const std::string within = most.module.substr(most.module.find(separator_of_modules(most.module)) + 1);
  // A Sequential's layers have only numbers.
  return {within.find_first_not_of("0123456789") == std::string::npos ? most.module : within,
          all_ns > 0 ? static_cast<double>(merged[most]) / static_cast<double>(all_ns) : 0};
}

}  // namespace ridgeline
