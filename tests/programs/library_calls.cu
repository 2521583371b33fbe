// Calls NVIDIA's libraries, and prints for each call its operator's name, its line, and the FLOPs and bytes that it
// needs.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cudnn.h>
#include <cufftXt.h>
#include <cusparse.h>
#include <nccl.h>
#include <thrust/device_ptr.h>
#include <thrust/reduce.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) check((call), __LINE__)
#define EXPECT(name, flops, bytes, call) \
  (CHECK(call), std::printf("%s,%d,%.0f,%.0f\n", name, __LINE__, 1.0 * (flops), 1.0 * (bytes)))

namespace {

constexpr int kM = 384, kN = 256, kK = 128, kBatch = 3;
constexpr size_t kBytes = 64 << 20;
constexpr cublasOperation_t kAsIs = CUBLAS_OP_N;
constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER;
const float kOne = 1, kZero = 0;

struct Memory {
  void* address = nullptr;
  template <class Element>
  operator Element*() const {
    return static_cast<Element*>(address);
  }
} a, b, c;

void check(int status, int line) {
  if (status == 0) return;
  std::fprintf(stderr, "line %d gave %d\n", line, status);
  std::exit(1);
}

template <class Element>
__global__ void raise_by_one(Element* values, const Element* other) {
  values[threadIdx.x] = other[threadIdx.x] + 1;
}

// clang-format off
void blas() {
  cublasHandle_t h;
  CHECK(cublasCreate(&h));
  const double one = 1, zero = 0;
  const cuComplex unit{1, 0};
  float result;
  int place;
  constexpr double kProduct = 2.0 * kM * kN * kK, kInputs = kM * kK + kK * kN, kOutput = kM * kN;
  EXPECT("cublasSaxpy", 2 * kM, 12 * kM, cublasSaxpy(h, kM, &kOne, a, 1, b, 1));
  EXPECT("cublasDscal", kN, 16 * kN, cublasDscal_64(h, kN, &zero, b, 1));
  EXPECT("cublasSdot", 2 * kM, 8 * kM, cublasSdot(h, kM, a, 1, b, 1, &result));
  EXPECT("cublasScnrm2", 4 * kM, 8 * kM, cublasScnrm2(h, kM, a, 1, &result));
  EXPECT("cublasIsamax", kM, 4 * kM, cublasIsamax(h, kM, a, 1, &place));
  EXPECT("cublasAxpyEx", 2 * kM, 6 * kM, cublasAxpyEx(h, kM, &kOne, CUDA_R_32F, a, CUDA_R_16F, 1, b, CUDA_R_16F, 1, CUDA_R_32F));
  EXPECT("cublasSgemv", 2 * kOutput, 4 * (kOutput + kM + 2 * kN), cublasSgemv(h, CUBLAS_OP_T, kM, kN, &kOne, a, kM, b, 1, &kOne, c, 1));
  EXPECT("cublasSger", 2 * kOutput, 4 * (2 * kOutput + kM + kN), cublasSger(h, kM, kN, &kOne, a, 1, b, 1, c, kM));
  EXPECT("cublasSsymv", 2 * kN * kN, 4 * (kN * kN / 2 + 2 * kN), cublasSsymv(h, kLower, kN, &kOne, a, kN, b, 1, &kZero, c, 1));
  EXPECT("cublasSgemm", kProduct, 4 * (kInputs + kOutput), cublasSgemm(h, kAsIs, kAsIs, kM, kN, kK, &kOne, a, kM, b, kK, &kZero, c, kM));
  EXPECT("cublasDgemm", kProduct, 8 * (kInputs + 2 * kOutput), cublasDgemm(h, CUBLAS_OP_T, kAsIs, kM, kN, kK, &one, a, kK, b, kK, &one, c, kM));
  EXPECT("cublasCgemm", 4 * kProduct, 8 * (kInputs + 2 * kOutput), cublasCgemm(h, kAsIs, kAsIs, kM, kN, kK, &unit, a, kM, b, kK, &unit, c, kM));
  EXPECT("cublasSgemmStridedBatched", kBatch * kProduct, 4 * (kBatch * (kM * kK + kOutput) + kK * kN), cublasSgemmStridedBatched(h, kAsIs, kAsIs, kM, kN, kK, &kOne, a, kM, kM * kK, b, kK, 0, &kZero, c, kM, kM * kN, kBatch));
  EXPECT("cublasGemmEx", kProduct, 2 * kInputs + 8 * kOutput, cublasGemmEx(h, kAsIs, kAsIs, kM, kN, kK, &kOne, a, CUDA_R_16BF, kM, b, CUDA_R_16BF, kK, &kOne, c, CUDA_R_32F, kM, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  EXPECT("cublasGemmStridedBatchedEx", kBatch * kProduct, 2 * kBatch * (kInputs + kOutput), cublasGemmStridedBatchedEx(h, kAsIs, kAsIs, kM, kN, kK, &kOne, a, CUDA_R_16F, kM, kM * kK, b, CUDA_R_16F, kK, kK * kN, &kZero, c, CUDA_R_16F, kM, kM * kN, kBatch, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  EXPECT("cublasSsyrk", kN * kN * kK, 4 * (kN * kK + kN * kN / 2), cublasSsyrk(h, kLower, kAsIs, kN, kK, &kOne, a, kN, &kZero, c, kN));
  EXPECT("cublasStrsm", kN * kOutput, 4 * (kN * kN / 2 + 2 * kOutput), cublasStrsm(h, CUBLAS_SIDE_RIGHT, kLower, kAsIs, CUBLAS_DIAG_UNIT, kM, kN, &kOne, a, kN, c, kM));
  CHECK(cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE));
  EXPECT("cublasZgemm", 4 * kProduct, 16 * (kInputs + kOutput), cublasZgemm(h, kAsIs, kAsIs, kM, kN, kK, a, a, kM, b, kK, a, c, kM));
  CHECK(cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST));

  cudaStream_t stream;
  cudaGraph_t inner, outer;
  cudaGraphNode_t node;
  cudaGraphExec_t graph;
  CHECK(cudaStreamCreate(&stream) || cublasSetStream(h, stream) || cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  EXPECT("cublasHgemm", kProduct, 2 * (kInputs + kOutput), cublasHgemm(h, kAsIs, kAsIs, kM, kN, kK, reinterpret_cast<const __half*>(&unit.x) + 1, a, kM, b, kK, reinterpret_cast<const __half*>(&kZero), c, kM));
  CHECK(cudaStreamEndCapture(stream, &inner) || cudaGraphCreate(&outer, 0) || cudaGraphAddChildGraphNode(&node, outer, nullptr, 0, inner));
  CHECK(cudaGraphInstantiate(&graph, outer) || cudaGraphLaunch(graph, stream) || cudaStreamSynchronize(stream));

  cublasLtHandle_t lt;
  cublasLtMatmulDesc_t product;
  cublasLtMatrixLayout_t left, right, output;
  const cublasOperation_t transposed = CUBLAS_OP_T;
  CHECK(cublasLtCreate(&lt) || cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  CHECK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSA, &transposed, sizeof(transposed)));
  CHECK(cublasLtMatrixLayoutCreate(&left, CUDA_R_16F, kK, kM, kK) || cublasLtMatrixLayoutCreate(&right, CUDA_R_16F, kK, kN, kK) || cublasLtMatrixLayoutCreate(&output, CUDA_R_16F, kM, kN, kM));
  EXPECT("cublasLtMatmul", kProduct, 2 * (kInputs + 2 * kOutput), cublasLtMatmul(lt, product, &kOne, a, left, b, right, &kOne, c, output, c, output, nullptr, nullptr, 0, nullptr));
}

void fft() {
  cufftHandle plan;
  CHECK(cufftPlan1d(&plan, 1024, CUFFT_C2C, kBatch));
  EXPECT("cufftExecC2C", 5 * kBatch * 1024 * 10, 16 * kBatch * 1024, cufftExecC2C(plan, a, b, CUFFT_FORWARD));
  CHECK(cufftDestroy(plan) || cufftPlan2d(&plan, 64, 256, CUFFT_D2Z));
  EXPECT("cufftExecD2Z", 2.5 * 64 * 256 * 14, 8 * 64 * 256 + 16 * 64 * 129, cufftExecD2Z(plan, a, b));
  long long size = 512;
  size_t room;
  CHECK(cufftCreate(&plan) || cufftXtMakePlanMany(plan, 1, &size, nullptr, 1, 0, CUDA_C_32F, nullptr, 1, 0, CUDA_R_32F, 8, &room, CUDA_C_32F));
  EXPECT("cufftXtExec", 2.5 * 8 * 512 * 9, 8 * (8 * 257 + 4 * 512), cufftXtExec(plan, a, b, CUFFT_INVERSE));
}

// The identity.
void sparse() {
  std::vector<int> counting(kM + 1);
  for (int i = 0; i <= kM; ++i) counting[i] = i;
  Memory indices, room;
  CHECK(cudaMalloc(&indices.address, 4 * counting.size()) || cudaMalloc(&room.address, 1 << 20));
  CHECK(cudaMemcpy(indices, counting.data(), 4 * counting.size(), cudaMemcpyHostToDevice));
  cusparseHandle_t h;
  cusparseSpMatDescr_t matrix;
  cusparseDnVecDescr_t x, y;
  cusparseDnMatDescr_t left, right;
  constexpr cusparseOperation_t kPlain = CUSPARSE_OPERATION_NON_TRANSPOSE;
  CHECK(cusparseCreate(&h) || cusparseCreateCsr(&matrix, kM, kM, kM, indices, indices, a, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
  CHECK(cusparseCreateDnVec(&x, kM, b, CUDA_R_32F) || cusparseCreateDnVec(&y, kM, c, CUDA_R_32F));
  CHECK(cusparseCreateDnMat(&left, kM, kK, kK, b, CUDA_R_32F, CUSPARSE_ORDER_ROW) || cusparseCreateDnMat(&right, kM, kK, kK, c, CUDA_R_32F, CUSPARSE_ORDER_ROW));
  EXPECT("cusparseSpMV", 2 * kM, 4 * (5 * kM + 1), cusparseSpMV(h, kPlain, &kOne, matrix, x, &kZero, y, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, room));
  EXPECT("cusparseSpMM", 2 * kM * kK, 4 * (3 * kM + 1 + 3 * kM * kK), cusparseSpMM(h, kPlain, kPlain, &kOne, matrix, left, &kOne, right, CUDA_R_32F, CUSPARSE_SPMM_ALG_DEFAULT, room));
  EXPECT("cusparseSDDMM", 2 * kM * kK, 4 * (3 * kM + 1 + 2 * kM * kK), cusparseSDDMM(h, kPlain, CUSPARSE_OPERATION_TRANSPOSE, &kOne, left, right, &kZero, matrix, CUDA_R_32F, CUSPARSE_SDDMM_ALG_DEFAULT, room));
}

void convolutions() {
  cudnnHandle_t h;
  cudnnTensorDescriptor_t x, y;
  cudnnFilterDescriptor_t w;
  cudnnConvolutionDescriptor_t how;
  CHECK(cudnnCreate(&h) || cudnnCreateTensorDescriptor(&x) || cudnnCreateTensorDescriptor(&y) || cudnnCreateFilterDescriptor(&w) || cudnnCreateConvolutionDescriptor(&how));
  CHECK(cudnnSetTensor4dDescriptor(x, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 2, 8, 16, 16) || cudnnSetTensor4dDescriptor(y, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 2, 4, 16, 16));
  CHECK(cudnnSetFilter4dDescriptor(w, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 4, 8, 3, 3) || cudnnSetConvolution2dDescriptor(how, 1, 1, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
  constexpr double kFlops = 2 * 512 * 288, kMoved = 4 * (512 * 12 + 288);
  void* room = static_cast<char*>(c) + kBytes / 2;
  EXPECT("cudnnConvolutionForward", kFlops, kMoved, cudnnConvolutionForward(h, &kOne, x, a, w, b, how, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, room, kBytes / 2, &kZero, y, c));
  EXPECT("cudnnConvolutionBackwardData", kFlops, kMoved, cudnnConvolutionBackwardData(h, &kOne, w, b, y, c, how, CUDNN_CONVOLUTION_BWD_DATA_ALGO_1, room, kBytes / 2, &kZero, x, a));
  EXPECT("cudnnConvolutionBackwardFilter", kFlops, kMoved, cudnnConvolutionBackwardFilter(h, &kOne, x, a, y, c, how, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1, room, kBytes / 2, &kZero, w, b));
}

void messages() {
  ncclComm_t communicator;
  ncclUniqueId id;
  CHECK(ncclGetUniqueId(&id) || ncclCommInitRank(&communicator, 1, id, 0) || ncclGroupStart());
  CHECK(ncclSend(a, 1000, ncclFloat, 0, communicator, nullptr) || ncclRecv(b, 1000, ncclFloat, 0, communicator, nullptr));
  CHECK(ncclGroupEnd() || cudaDeviceSynchronize() || ncclCommDestroy(communicator));
}

void own_kernels() {
  EXPECT("void (anonymous namespace)::raise_by_one<float>(float*, float const*)", 0, 2 * kBytes, (raise_by_one<float><<<1, 32>>>(static_cast<float*>(a) + 64, b), 0));
  EXPECT("void (anonymous namespace)::raise_by_one<int>(int*, int const*)", 0, kBytes, (raise_by_one<int><<<1, 32>>>(c, static_cast<int*>(c) + 64), 0));
  const thrust::device_ptr<int> values(static_cast<int*>(c));
  std::printf("Thrust,%d,%d,0\n", __LINE__, thrust::reduce(values, values + (1 << 20)));
}
// clang-format on

}  // namespace

int main() {
  for (Memory* memory : {&a, &b, &c}) CHECK(cudaMalloc(&memory->address, kBytes) || cudaMemset(*memory, 0, kBytes));
  for (const auto part : {blas, fft, sparse, convolutions, messages, own_kernels}) part();
  CHECK(cudaDeviceSynchronize());
}
