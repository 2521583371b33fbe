// Kernels with one fault each, beside sound twins, and small ones of known work. A comment marks each line at fault
// with its cause. It prints a checksum of all results.
#include <cstdio>
#include <numeric>
#include <vector>

constexpr int kItems = 1 << 24, kThreads = 256, kBlocks = kItems / kThreads;
constexpr int kFewItems = 1 << 20;
constexpr int kSteps = 20;

__device__ unsigned scrambled(unsigned x) {
  x = (x ^ x >> 16) * 0x45d9f3bU;
  x = (x ^ x >> 16) * 0x45d9f3bU;
  return x ^ x >> 16;
}

__global__ void fill(float* out) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  out[i] = static_cast<float>(scrambled(i) % 1024) / 1024;
}

// Each thread sums a row of 64 values, or a column.
template <bool kIsSound>
__global__ void sum_lines(const float* in, float* out) {
  const int line = blockIdx.x * kThreads + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < 64; ++k) sum += in[kIsSound ? k * (kItems / 64) + line : line * 64 + k];  // uncoalesced
  out[line] = sum;
}

template <bool kIsSound>
__global__ void smooth(const float* in, float* out) {
  __shared__ float rows[kThreads][kIsSound ? 17 : 16];
  const int i = blockIdx.x * kThreads + threadIdx.x;
  const float own = in[i];
  for (int k = 0; k < 4; ++k) rows[threadIdx.x][k] = own + k;  // bank_conflicts
  __syncthreads();
  out[i] = rows[threadIdx.x ^ 1][0] * rows[threadIdx.x ^ 2][1] + rows[threadIdx.x ^ 3][2];
}

// An index that varies puts an array into local memory.
template <bool kIsSound>
__global__ void look_up(const float* in, float* out, int mask) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  const float own = in[i];
  float sums[16] = {};
#pragma unroll
  for (int k = 0; k < 16; ++k) sums[kIsSound ? k : (i + k) & mask] += own * k;  // spills
  out[i] = sums[3] + sums[7] * sums[11];
}

template <bool kIsSound>
__global__ void count_large(const float* in, unsigned* counts) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  unsigned* count = counts + (kIsSound ? blockIdx.x % 1024 * 32 : threadIdx.x % 2);
  const int in_block = kIsSound ? __syncthreads_count(in[i] > 0.5F) : in[i] > 0.5F;
  if (!kIsSound || threadIdx.x == 0) atomicAdd(count, in_block);  // atomics
}

template <bool kIsSound>
__global__ void decay(const float* in, float* out) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  float x = in[i];
  for (int k = 0; k < 12; ++k) x = kIsSound ? x * 0.99F + 0.01F : x * 0.99 + 0.01;  // fp64
  out[i] = x;
}

// One thread in 32 has much to do: one of each warp, or all of every 32nd warp.
template <bool kIsSound>
__global__ void refine(const float* in, float* out, int rounds) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  float x = in[i];
  const bool is_hard = scrambled(kIsSound ? i / 32 : i) % 32 == 0;
  for (int k = 0; k < (is_hard ? rounds : 0); ++k) x = x * x - 0.5F;  // divergence
  out[i] = x;
}

template <bool kIsSound>
__global__ void copy_in_loop(const float* in, float* out) {
#pragma unroll 1
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kItems; i += gridDim.x * blockDim.x)
    out[i] = in[i];  // occupancy
}

// The first warp follows a chain through memory while the others wait, or each warp follows its own part.
template <bool kIsSound>
__global__ void gather(const float* in, float* out) {
  __shared__ float sums[kThreads];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const float* own = in + blockIdx.x * kThreads * 4;
#pragma unroll 1
  for (int part = kIsSound ? warp : 0; part < (kIsSound ? warp + 1 : warp == 0 ? 8 : 0); ++part) {
    const float* values = own + part * 128 + lane;
    sums[part * 32 + lane] = values[0] + values[32] + values[64] + values[96];
  }
  __syncthreads();  // barrier
  out[blockIdx.x * kThreads + threadIdx.x] = sums[threadIdx.x ^ 32];
}

// 2 FLOPs and 12 bytes for each item.
__global__ void small_axpy(const float* in, float* out) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  out[i] = fmaf(in[i], 0.5F, out[i]);
}

// 32 FLOPs and 16 bytes for each item.
__global__ void small_doubles(double* values) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  double x = values[i];
  for (int k = 0; k < 16; ++k) x = fma(x, x, 1e-3);
  values[i] = x;
}

__global__ void only_in_graph(float* out) { out[blockIdx.x * kThreads + threadIdx.x] += 1; }

template <bool kIsSound>
void launch_all(const float* in, float* out, unsigned* counts) {
  sum_lines<kIsSound><<<kBlocks / 64, kThreads>>>(in, out);
  smooth<kIsSound><<<kBlocks, kThreads>>>(in, out + kItems);
  look_up<kIsSound><<<kBlocks, kThreads>>>(in, out + 2 * kItems, 15);
  count_large<kIsSound><<<kBlocks, kThreads>>>(in, counts);
  decay<kIsSound><<<kBlocks, kThreads>>>(in, out + 3 * kItems);
  refine<kIsSound><<<kBlocks, kThreads>>>(in, out + 4 * kItems, 400);
  copy_in_loop<kIsSound><<<kIsSound ? kBlocks / 4 : 256, kIsSound ? kThreads : 64>>>(in, out + 5 * kItems);
  gather<kIsSound><<<kBlocks / 4, kThreads>>>(in, out + 6 * kItems);
}

int main() {
  constexpr size_t kResults = size_t{8} * kItems;
  float *in, *out;
  cudaMalloc(&in, kItems * sizeof(float));
  cudaMalloc(&out, kResults * sizeof(float));
  cudaMemset(out, 0, kResults * sizeof(float));
  float* small = out + 7 * kItems;
  fill<<<kBlocks, kThreads>>>(in);

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  only_in_graph<<<kFewItems / kThreads, kThreads, 0, stream>>>(small + 8 * kFewItems);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&replay, graph);

  for (int step = 0; step < kSteps; ++step) {
    launch_all<false>(in, out, reinterpret_cast<unsigned*>(small + 9 * kFewItems));
    launch_all<true>(in, out, reinterpret_cast<unsigned*>(small + 10 * kFewItems));
    small_axpy<<<kFewItems / kThreads, kThreads>>>(in, small);
    small_doubles<<<kFewItems / kThreads, kThreads>>>(reinterpret_cast<double*>(small + 2 * kFewItems));
    cudaGraphLaunch(replay, stream);
    cudaDeviceSynchronize();
  }
  std::vector<unsigned> bits(kResults);
  cudaMemcpy(bits.data(), out, kResults * sizeof(float), cudaMemcpyDeviceToHost);
  std::printf("%llu\n", std::accumulate(bits.begin(), bits.end(), 0ULL));
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
