// What the families of cost models share.
#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "analyzer/model/costs/work.h"
#include "analyzer/model/operators/operator_call.h"
#include "analyzer/model/operators/tensor.h"

namespace ridgeline::models {

using Model = std::function<Work(const OperatorCall&)>;

class Models {
 public:
  // Registers `scope` followed by each of `names`, which spaces separate. A name also stands for its forms that work in
  // place, which end in an underscore. A last * matches any ending, unless a longer name fits.
  void add(std::string_view scope, const std::string& names, const Model& model);
  void merge(Models other);
  [[nodiscard]] const Model* find(std::string_view name) const;

 private:
  std::map<std::string, Model, std::less<>> by_name_;
  std::map<std::string, Model, std::greater<>> by_start_;
};

inline constexpr std::string_view kAten = "aten::";

// Work that is no product: so many operations on each of `elements`.
inline Work elementwise(double elements, double flops_each, double bytes, const ElementType& type) {
  return {.flops = elements * flops_each, .bytes = bytes, .type = type.in_arithmetic()};
}

// The backward pass recomputes the scores, so it has five products for the forward's two.
inline constexpr double kAttentionBackwardOverForward = 2.5;

// The keys that a query of attention sees, before and after its own. Nothing is no limit.
struct Visible {
  std::optional<double> before;
  std::optional<double> after;
  bool ends_align = true;  // the last query is at the last key, rather than the first at the first

  // As an area, so a causal mask leaves half of a square.
  [[nodiscard]] double scores(double queries, double keys) const;
};

// For the kernels of Inductor's templates for it.
Work flex_attention(const OperatorCall& call);

// How many windows of a convolution or pooling fit along one dimension.
inline int64_t windows(int64_t size, int64_t kernel, int64_t stride, int64_t padding, int64_t dilation,
                       bool round_up = false) {
  constexpr int64_t kLargest = int64_t{1} << 31;
  require(size < kLargest * kLargest / 4 && stride > 0 && std::max({kernel, stride, padding, dilation}) < kLargest &&
          std::min({kernel, padding, dilation}) >= 0);
  const int64_t room = size + 2 * padding - dilation * (kernel - 1) - 1 + (round_up ? stride - 1 : 0);
  require(room >= 0);
  const int64_t count = room / stride + 1;
  return round_up && (count - 1) * stride >= size + padding ? count - 1 : count;
}

}  // namespace ridgeline::models
