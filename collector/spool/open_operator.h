// An operator that is not PyTorch's, from its beginning to its end on one thread.
#pragma once

#include <span>

#include "collector/spool/stream.h"

namespace ridgeline::spool {

// Build an operator's inputs. `type` is PyTorch's ScalarType.
void add_tensor(std::string& inputs, uint16_t type, std::span<const int64_t> sizes);
void add_integer(std::string& inputs, int64_t value);
void add_work(std::string& inputs, const StatedWork& work);

// It has nothing to destroy, so a thread_local one serves in exit handlers too.
class OpenOperator {
 public:
  // The texts must last until its end.
  void open(OperatorKind kind, const HashedBytes& name, std::string_view inputs, const HashedBytes* site = nullptr);
  // Without this it has no slice, and only names the graph nodes that are made inside it.
  void record();
  void close();

  [[nodiscard]] bool is_open() const { return name_ != nullptr; }
  // Adds its CapturedLevel for a node that was just made.
  void describe_node(std::string& levels);

 private:
  [[nodiscard]] uint32_t key() const { return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(this) >> 3); }

  OperatorKind kind_ = OperatorKind::op;
  const HashedBytes* name_ = nullptr;
  std::string_view inputs_;
  const HashedBytes* site_ = nullptr;
  int32_t recorded_by_ = 0;  // a thread
  bool has_node_ = false;
};

}  // namespace ridgeline::spool
