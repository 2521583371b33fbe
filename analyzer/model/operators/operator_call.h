// An operator's inputs, as cost models read them.
#pragma once

#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/frameworks/registry.h"
#include "analyzer/model/operators/operator.h"
#include "analyzer/model/operators/tensor.h"

namespace ridgeline {

// Whatever is not there, or is of another kind, throws Unmodelled unless the result is optional.
class OperatorCall {
 public:
  // `scalars` are the values of the inputs that are no tensors. PyTorch's traces omit the type of a list's tensors, and
  // `list_type` stands in for it.
  explicit OperatorCall(const Operator& called, const std::vector<std::string>& scalars = {},
                        std::optional<ElementType> list_type = {});

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_in_place() const {
    return name_.ends_with('_') &&
           (!name_.ends_with("__") || without_prefix(name_, Meaning::builtin).starts_with("__i"));
  }
  [[nodiscard]] size_t inputs() const { return inputs_.size(); }

  // Null for an input that is no tensor.
  [[nodiscard]] const Tensor* optional_tensor(size_t position) const;
  [[nodiscard]] const Tensor& tensor(size_t position) const;
  [[nodiscard]] bool is_list(size_t position) const { return position < inputs() && inputs_[position].is_list; }
  // Whether it is a list with tensors that the trace describes.
  [[nodiscard]] bool has_list(size_t position) const { return is_list(position) && !inputs_[position].list.empty(); }
  [[nodiscard]] bool has_readable_list(size_t position) const {
    return is_list(position) && !inputs_[position].is_unreadable;
  }
  // It may have gaps.
  [[nodiscard]] const std::vector<std::optional<Tensor>>& list(size_t position) const;
  // Of the tensors at positions from `first` up to, but not including, `last`.
  [[nodiscard]] double bytes_to_read(size_t first, size_t last) const;

  [[nodiscard]] std::optional<int64_t> optional_integer(size_t position) const;
  [[nodiscard]] int64_t integer(size_t position) const;
  [[nodiscard]] bool flag(size_t position) const;
  // A lone integer is a list of one, and booleans are 0 and 1.
  [[nodiscard]] std::optional<Sizes> optional_integers(size_t position) const;
  // One that is given for all dimensions is repeated.
  [[nodiscard]] Sizes integers(size_t position, size_t count) const;
  // From an input that is a ScalarType.
  [[nodiscard]] std::optional<ElementType> optional_type(size_t position) const;

  std::optional<SequenceLengths> step_lengths;  // for attention in a server

 private:
  struct Input {
    bool is_list = false;
    bool is_unreadable = false;  // a tensor or list whose shape or type is unknown
    std::optional<Tensor> tensor;
    std::vector<std::optional<Tensor>> list;
    std::string scalar;
  };

  std::string name_;

  std::vector<Input> inputs_;
};

}  // namespace ridgeline
