// The tree of a model's modules, with the GPU's time and the FLOPs in each.
#pragma once

#include "analyzer/analysis/roofline/roofline.h"

namespace ridgeline {

struct ModuleNode {
  std::string path;  // empty for the work outside any module
  std::string name;  // the last part of that
  int64_t depth = 0;
  int64_t layers = 1;  // how many numbered modules it stands for
  int64_t self_gpu_ns = 0;
  // These include the modules inside it.
  int64_t calls = 0;  // of operators that launched work
  int64_t gpu_ns = 0;
  int64_t forward_ns = 0;
  int64_t backward_ns = 0;
  std::optional<double> flops;
  std::shared_ptr<Members> members;
};

struct ModuleTree {
  std::vector<ModuleNode> nodes;  // depth first and costliest first; empty if no work is in a module
  int64_t gpu_ns = 0;
};

// XLA's name stacks have slashes, and dots inside their parts.
inline char separator_of_modules(std::string_view path) {
  return path.find_first_of("/(") != std::string_view::npos ? '/' : '.';
}

// With `merges_layers`, numbered modules that have the same parts are one node.
ModuleTree module_tree_of(const Selection& selection, const Roofline& roofline, bool merges_layers);

// "blocks.3.attention" gives "blocks.*.attention". A last number stays, since a Sequential's layers all differ.
std::string with_layers_merged(std::string path);

struct ModuleShare {
  std::string module;  // without the model's own name
  double share = 0;
};
// Numbered layers are taken together.
ModuleShare costliest_module(const TimeBySite& times);

}  // namespace ridgeline
