// cuBLASLt's product. Its descriptors are asked for their attributes.
#include "collector/cuda/libraries/hooks.h"
#include "collector/cuda/libraries/operands.h"

namespace ridgeline::cuda {
namespace {

enum LayoutAttribute { kLayoutType = 0, kRows = 2, kColumns = 3, kBatch = 5, kBatchStride = 6 };
enum ProductAttribute { kComputeType = 0, kScaleType = 1, kPointerMode = 2, kTransposesFirst = 3 };

// -1 if it cannot be read.
template <class Value>
int64_t lt_attribute(const Library::Getter& getter, const void* descriptor, int attribute) {
  Value value{};
  size_t written = 0;
  return descriptor != nullptr && getter(descriptor, attribute, &value, sizeof(value), &written) ? value : -1;
}

}  // namespace

void hook_cublas_lt(Library& library) {
  const Library::Getter of_layout = library.getter("cublasLtMatrixLayoutGetAttribute");
  const Library::Getter of_product = library.getter("cublasLtMatmulDescGetAttribute");
  // (handle, product, alpha, A, its layout, B, its layout, beta, C, its layout, D, its layout, ...)
  library.add_operator("cublasLtMatmul", "cublasLtMatmul", [=](const Arguments& arguments, DescribedCall& call) {
    const auto setting = [&](int which) { return lt_attribute<int32_t>(of_product, arguments.pointer(1), which); };
    const auto size = [&](size_t at, int which) {
      return lt_attribute<int64_t>(of_layout, arguments.pointer(at), which);
    };
    const auto type = [&](size_t at) {
      return cuda_type(lt_attribute<int32_t>(of_layout, arguments.pointer(at), kLayoutType));
    };
    const int64_t batch = lt_attribute<int32_t>(of_layout, arguments.pointer(11), kBatch);
    const int64_t m = size(11, kRows);
    const int64_t n = size(11, kColumns);
    const int64_t k = size(4, setting(kTransposesFirst) != 0 ? kRows : kColumns);
    Operands operands(call.inputs);
    const auto add = [&](size_t at, int64_t rows, int64_t columns) {
      if (batch == 1) return operands.add(type(at), {rows, columns});
      operands.add(type(at), {size(at, kBatchStride) == 0 ? 1 : batch, rows, columns});
    };
    add(4, m, k);
    add(6, k, n);
    const std::optional<DataType> scale = setting(kPointerMode) == 0 ? cuda_type(setting(kScaleType)) : std::nullopt;
    if (scale && !scale->is_zero(arguments.pointer(7))) add(9, m, n);
    add(11, m, n);
    if (const std::optional<DataType> first = type(4)) {
      operands.state_work((first->is_complex ? 8 : 2) * volume_of(std::array{batch, m, n, k}),
                          type_in_products(setting(kComputeType), first->number), true);
    }
  });
}

}  // namespace ridgeline::cuda
