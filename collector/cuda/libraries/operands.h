// The tensors of a library call, and the work that follows from them.
#pragma once

#include <optional>
#include <span>

#include "collector/spool/open_operator.h"

namespace ridgeline::cuda {

struct DataType {
  uint16_t scalar_type;  // PyTorch's code, as the spool has it
  double bytes;
  NumberType number;
  bool is_complex = false;

  // Of a scalar such as beta, in the host's memory.
  [[nodiscard]] bool is_zero(const void* value) const;
};

// Values of cudaDataType.
inline constexpr int64_t kFloat = 0, kDouble = 1, kHalf = 2, kComplexFloat = 4, kComplexDouble = 5, kInt = 10,
                         kLong = 24;

// Nothing for a type that is not known here.
std::optional<DataType> cuda_type(int64_t code);
std::optional<DataType> cudnn_type(int64_t code);

// The type that a cublasComputeType_t multiplies such data as.
NumberType type_in_products(int64_t compute_type, NumberType of_data);

double volume_of(std::span<const int64_t> sizes);

// Collects a call's inputs.
class Operands {
 public:
  explicit Operands(std::string& inputs) : inputs_(inputs) {}

  // `passes` is how much of it is read or written: 2 for both, or a half for one triangle.
  void add(const std::optional<DataType>& type, std::span<const int64_t> sizes, double passes = 1);
  void add(const std::optional<DataType>& type, std::initializer_list<int64_t> sizes, double passes = 1) {
    add(type, std::span(sizes), passes);
  }
  // Call last. The work stays unknown if an operand's type is. Negative FLOPs are unknown too.
  void state_work(double flops, NumberType type, bool is_product);

 private:
  std::string& inputs_;
  double bytes_ = 0;
  bool is_known_ = true;
};

}  // namespace ridgeline::cuda
