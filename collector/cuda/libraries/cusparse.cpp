// cuSPARSE's products of a sparse matrix with dense operands. A sparse matrix shows as its values and its two arrays of
// indices.
#include "collector/cuda/libraries/hooks.h"
#include "collector/cuda/libraries/operands.h"

namespace ridgeline::cuda {
namespace {

struct DenseOperand {
  int64_t rows = -1;
  int64_t columns = 1;
  int batch = 1;
  int type = -1;
};

class SparseReader {
 public:
  explicit SparseReader(const Library& library)
      : format_(library.getter("cusparseSpMatGetFormat")),
        sparse_batch_(library.getter("cusparseSpMatGetStridedBatch")),
        by_rows_(library.getter("cusparseConstCsrGet")),
        by_columns_(library.getter("cusparseConstCscGet")),
        coordinates_(library.getter("cusparseConstCooGet")),
        vector_(library.getter("cusparseConstDnVecGet")),
        matrix_(library.getter("cusparseConstDnMatGet")),
        dense_batch_(library.getter("cusparseDnMatGetStridedBatch")),
        pointer_mode_(library.getter("cusparseGetPointerMode")) {}

  // Returns its number of values, which is negative in a format that is not known here.
  int64_t add_sparse(Operands& operands, const void* matrix, double passes, std::optional<DataType>& type) const {
    enum Format { kByRows = 1, kByColumns = 2, kCoordinates = 3 };
    int64_t rows = 0, columns = 0, values = -1;
    int format = 0, batch = 1, outer_type = 0, inner_type = 0, base = 0, value_type = -1;
    const void* unused = nullptr;
    if (matrix != nullptr) format_(matrix, &format);
    if (format == kCoordinates) {
      coordinates_(matrix, &rows, &columns, &values, &unused, &unused, &unused, &inner_type, &base, &value_type);
      outer_type = inner_type;
    } else if (format == kByRows || format == kByColumns) {
      (format == kByRows ? by_rows_ : by_columns_)(matrix, &rows, &columns, &values, &unused, &unused, &unused,
                                                   &outer_type, &inner_type, &base, &value_type);
    }
    if (values >= 0) sparse_batch_(matrix, &batch);
    const auto index_type = [](int code) { return cuda_type(code == 3 ? kLong : code == 2 ? kInt : -1); };
    operands.add(type = cuda_type(value_type), {values * batch}, passes);
    operands.add(index_type(inner_type), {values});
    operands.add(index_type(outer_type), {format == kCoordinates ? values : (format == kByRows ? rows : columns) + 1});
    return values;
  }

  [[nodiscard]] DenseOperand dense(const void* descriptor, bool is_vector) const {
    DenseOperand found;
    const void* values = nullptr;
    int64_t stride = 0;
    int order = 0;
    if (descriptor != nullptr && is_vector) vector_(descriptor, &found.rows, &values, &found.type);
    if (descriptor != nullptr && !is_vector &&
        matrix_(descriptor, &found.rows, &found.columns, &stride, &values, &found.type, &order))
      dense_batch_(descriptor, &found.batch, &stride);
    return found;
  }

  // Beta and the compute type are on either side of the output.
  [[nodiscard]] double passes_over_output(const Arguments& given, size_t output_at) const {
    int is_on_device = 1;
    if (given.pointer(0) != nullptr) pointer_mode_(given.pointer(0), &is_on_device);
    const std::optional<DataType> type = cuda_type(given.narrow(output_at + 1));
    return is_on_device == 0 && type && !type->is_zero(given.pointer(output_at - 1)) ? 2 : 1;
  }

 private:
  Library::Getter format_, sparse_batch_, by_rows_, by_columns_, coordinates_, vector_, matrix_, dense_batch_,
      pointer_mode_;
};

void add_dense(Operands& operands, const DenseOperand& dense, double passes) {
  const std::array sizes{int64_t{dense.batch}, dense.rows, dense.columns};
  const size_t first = dense.batch == 1 ? 1 : 0;
  operands.add(cuda_type(dense.type), std::span(sizes).subspan(first, (dense.columns == 1 ? 2 : 3) - first), passes);
}

// Each value meets `width` elements of a dense operand, so few values cannot reach all of a large one.
double share_reached(const DenseOperand& dense, int64_t values, int64_t width) {
  return std::min(
      1.0, volume_of(std::array{values, width}) / std::max(1.0, volume_of(std::array{dense.rows, dense.columns})));
}

void state_sparse_work(Operands& operands, const std::optional<DataType>& type,
                       const std::array<int64_t, 3>& products) {
  if (type) operands.state_work((type->is_complex ? 8 : 2) * volume_of(products), type->number, false);
}

}  // namespace

void hook_cusparse(Library& library) {
  const SparseReader reader(library);
  // (..., the sparse matrix, the dense operand, beta, the output, the compute type, ...)
  for (const auto& [name, at] : {std::pair{"cusparseSpMV", size_t{3}}, {"cusparseSpMM", 4}}) {
    library.add_operator(name, name, [reader, sparse_at = at](const Arguments& given, DescribedCall& call) {
      Operands operands(call.inputs);
      std::optional<DataType> type;
      const int64_t values = reader.add_sparse(operands, given.pointer(sparse_at), 1, type);
      const DenseOperand input = reader.dense(given.pointer(sparse_at + 1), sparse_at == 3);
      const DenseOperand output = reader.dense(given.pointer(sparse_at + 3), sparse_at == 3);
      add_dense(operands, input, share_reached(input, values, output.columns));
      add_dense(operands, output, reader.passes_over_output(given, sparse_at + 3));
      state_sparse_work(operands, type, {values, output.columns, output.batch});
    });
  }
  // (handle, two transpositions, alpha, two dense matrices, beta, the sparse output, the compute type, ...)
  library.add_operator("cusparseSDDMM", "cusparseSDDMM", [reader](const Arguments& given, DescribedCall& call) {
    Operands operands(call.inputs);
    std::optional<DataType> type;
    const int64_t values = reader.add_sparse(operands, given.pointer(7), reader.passes_over_output(given, 7), type);
    const DenseOperand left = reader.dense(given.pointer(4), false);
    const DenseOperand right = reader.dense(given.pointer(5), false);
    const int64_t depth = given.narrow(1) != 0 ? left.rows : left.columns;
    for (const DenseOperand& dense : {left, right}) add_dense(operands, dense, share_reached(dense, values, depth));
    state_sparse_work(operands, type, {values, depth, std::max(left.batch, right.batch)});
  });
}

}  // namespace ridgeline::cuda
