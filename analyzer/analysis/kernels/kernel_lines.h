// The source lines that launch kernels, themselves or through an operator.
#pragma once

#include "analyzer/analysis/kernels/kernel_groups.h"
#include "analyzer/query/selection.h"

namespace ridgeline {

class KernelLines {
 public:
  explicit KernelLines(const Selection& selection);

  // The one with most of the group's time; empty if none is known.
  [[nodiscard]] Site costliest(const KernelGroup& group) const;

 private:
  const Trace& trace_;
  std::map<ConfigKey, std::vector<std::pair<int64_t, Id>>> times_and_paths_;
};

}  // namespace ridgeline
