// Built under the names of cuBLAS, cuBLASLt, cuDNN, cuFFT and cuSPARSE. Whatever computes launches one kernel, and a
// descriptor is an array of its attributes.
#include <algorithm>
#include <cstdint>
#include <cstring>

using Descriptor = const int64_t*;

extern "C" {

void fake_launch();

#define LAUNCHES(name) \
  int name() {         \
    fake_launch();     \
    return 0;          \
  }
LAUNCHES(cublasSaxpy_v2)
LAUNCHES(cublasDscal_v2)
LAUNCHES(cublasDscal_v2_64)
LAUNCHES(cublasSgemv_v2)
LAUNCHES(cublasCgemm_v2)
LAUNCHES(cublasSsyrk_v2)
LAUNCHES(cublasStrsm_v2)
LAUNCHES(cublasGemmEx)
LAUNCHES(cublasGemmStridedBatchedEx)
LAUNCHES(cublasSgemmGroupedBatched)
LAUNCHES(cublasLtMatmul)
LAUNCHES(cudnnConvolutionForward)
LAUNCHES(cudnnBackendExecute)
LAUNCHES(cufftExecR2C)
LAUNCHES(cusparseSpMV)

// Its result shows that the first and last arguments arrived.
int cublasSgemm_v2(Descriptor /*handle*/, int /*transposes_a*/, int /*transposes_b*/, int m, int /*n*/, int /*k*/,
                   const float* /*alpha*/, const void* /*a*/, int /*a_stride*/, const void* /*b*/, int /*b_stride*/,
                   const float* /*beta*/, void* /*c*/, int c_stride) {
  fake_launch();
  return c_stride - m;
}

int cublasGetPointerMode_v2(Descriptor handle, int* mode) {
  *mode = static_cast<int>(handle[0]);
  return 0;
}

int cublasLtMatrixLayoutGetAttribute(Descriptor layout, int attribute, void* value, size_t bytes) {
  std::memcpy(value, layout + attribute, bytes);
  return 0;
}

int cublasLtMatmulDescGetAttribute(Descriptor product, int attribute, void* value, size_t bytes) {
  std::memcpy(value, product + attribute, bytes);
  return 0;
}

// Of float32, in four dimensions.
int cudnnGetTensorNdDescriptor(Descriptor tensor, int /*room*/, int* type, int* rank, int* sizes) {
  *type = 0, *rank = 4;
  std::transform(tensor, tensor + 4, sizes, [](int64_t size) { return static_cast<int>(size); });
  return 0;
}

int cudnnGetFilterNdDescriptor(Descriptor filter, int room, int* type, int* /*format*/, int* rank, int* sizes) {
  return cudnnGetTensorNdDescriptor(filter, room, type, rank, sizes);
}

int cudnnBackendSetAttribute(Descriptor descriptor) { return descriptor == nullptr ? 1 : 0; }

int cufftPlan2d(int* plan, int rows) {
  *plan = rows;
  return 0;
}

// By rows, of float32 with 32-bit indices: its rows, columns and values.
int cusparseSpMatGetFormat(Descriptor /*matrix*/, int* format) {
  *format = 1;
  return 0;
}

int cusparseConstCsrGet(Descriptor matrix, int64_t* rows, int64_t* columns, int64_t* values, void* /*offsets*/,
                        void* /*indices*/, void* /*data*/, int* offset_type, int* index_type, int* /*base*/,
                        int* type) {
  *rows = matrix[0], *columns = matrix[1], *values = matrix[2], *offset_type = *index_type = 2, *type = 0;
  return 0;
}

int cusparseConstDnVecGet(Descriptor vector, int64_t* size, void* /*data*/, int* type) {
  *size = vector[0], *type = 0;
  return 0;
}
}
