// What a kernel's name says of it. Few libraries document their names, so a part may stay unknown.
#pragma once

#include <string>

#include "analyzer/model/costs/work.h"
#include "analyzer/model/operators/tensor.h"
#include "schemas/vocabulary.h"

namespace ridgeline {

struct KernelName {
  struct Part {
    std::string text;
    std::string meaning;  // empty if unknown
  };

  std::string library;
  std::string operation;
  std::vector<Part> parts;

  std::optional<NumberType> type;  // in which it multiplies
  std::optional<bool> tensor_cores;
  std::optional<bool> by_warpgroups;  // with the tensor instructions that came with Hopper
  std::optional<TiledOutput::Role> role;
  Dimensions tile = kUnknownDimensions;  // M, N and K
  int64_t stages = kUnknown;
  std::string layout;
  bool converts_layout = false;
  bool has_faster_twin_for_channels_last = false;
};

KernelName decode_kernel_name(const std::string& full_name);

// Whether it is one of a library for sparse matrices.
bool is_sparse_kernel(const std::string& name);

// The first type among its template arguments.
std::optional<ElementType> element_type_of_kernel(const std::string& name);

}  // namespace ridgeline
