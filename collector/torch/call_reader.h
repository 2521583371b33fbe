// Copies what the spool keeps of a call.
#pragma once

#include <string_view>
#include <vector>

#include "collector/torch/layout.h"

namespace ridgeline::torch {

class CallReader {
 public:
  CallReader(const Libtorch& libtorch, const Layout& layout) : libtorch_(libtorch), layout_(layout) {}

  // As schemas/spool.h lays them out; good until `words` changes. Empty if they are too many to store.
  std::string_view inputs(const Call& call, std::vector<int64_t>& words) const;
  // With its thread, or kUnknown.
  [[nodiscard]] int64_t sequence(const Call& call) const;

 private:
  void add_value(const Value& value, bool is_element, std::vector<int64_t>& words) const;
  void add_tensor(const int64_t* tensor, std::vector<int64_t>& words) const;

  Libtorch libtorch_;
  Layout layout_;
};

}  // namespace ridgeline::torch
