// Solve the 2D heat equation with a moving source by backward Euler, with conjugate gradients in each time step.

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr int kSide = 2048;
constexpr int kCells = kSide * kSide;
constexpr size_t kBytes = kCells * sizeof(double);
constexpr int kThreads = 256;
constexpr int kBlocks = kCells / kThreads;
constexpr int kDotBlocks = 1024;
constexpr int kSteps = 200;
constexpr int kMaxIterations = 1000;
constexpr double kDiffusion = 20;  // diffusivity * dt / dx^2
constexpr double kTolerance = 1e-8;
static_assert(kCells % kThreads == 0, "the kernels have no bounds checks");

void Check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

// b = u + a Gaussian source centred on (cx, cy).
__global__ void AddSource(const double* u, double cx, double cy, double* b) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const double dx = i % kSide - cx, dy = i / kSide - cy;
  b[i] = u[i] + exp(-(dx * dx + dy * dy) / 50);
}

// y = (I - kDiffusion * Laplacian) x, with zero outside the grid.
__global__ void ApplyOperator(const double* x, double* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int column = i % kSide, row = i / kSide;
  double neighbours = 0;
  if (column > 0) neighbours += x[i - 1];
  if (column < kSide - 1) neighbours += x[i + 1];
  if (row > 0) neighbours += x[i - kSide];
  if (row < kSide - 1) neighbours += x[i + kSide];
  y[i] = (1 + 4 * kDiffusion) * x[i] - kDiffusion * neighbours;
}

// out = x + a * y; out may be x or y.
__global__ void AddScaled(const double* x, double a, const double* y, double* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = x[i] + a * y[i];
}

__global__ void PartialDot(const double* x, const double* y, double* partials) {
  __shared__ double sums[kThreads];
  double sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kCells; i += gridDim.x * blockDim.x) sum += x[i] * y[i];
  sums[threadIdx.x] = sum;
  for (unsigned stride = kThreads / 2; stride > 0; stride /= 2) {
    __syncthreads();
    if (threadIdx.x < stride) sums[threadIdx.x] += sums[threadIdx.x + stride];
  }
  if (threadIdx.x == 0) partials[blockIdx.x] = sums[0];
}

double Dot(const double* x, const double* y, double* partials) {
  PartialDot<<<kDotBlocks, kThreads>>>(x, y, partials);
  Check(cudaGetLastError());
  double host[kDotBlocks];
  Check(cudaMemcpy(host, partials, sizeof(host), cudaMemcpyDeviceToHost));
  double sum = 0;
  for (double partial : host) sum += partial;
  return sum;
}

}  // namespace

int main() {
  double *u, *b, *r, *p, *ap, *partials;
  for (double** field : {&u, &b, &r, &p, &ap}) Check(cudaMalloc(field, kBytes));
  Check(cudaMalloc(&partials, kDotBlocks * sizeof(double)));
  Check(cudaMemset(u, 0, kBytes));

  std::vector<double> times_ms, snapshot(kCells);
  for (int step = 1; step <= kSteps; ++step) {
    const auto start = std::chrono::steady_clock::now();
    const double angle = 0.03 * step;
    AddSource<<<kBlocks, kThreads>>>(u, kSide * (0.5 + 0.25 * std::cos(angle)), kSide * (0.5 + 0.25 * std::sin(angle)),
                                     b);

    // The previous temperature is the first guess.
    ApplyOperator<<<kBlocks, kThreads>>>(u, ap);
    AddScaled<<<kBlocks, kThreads>>>(b, -1, ap, r);
    Check(cudaMemcpy(p, r, kBytes, cudaMemcpyDeviceToDevice));
    const double goal = kTolerance * kTolerance * Dot(b, b, partials);
    double rr = Dot(r, r, partials);
    int iterations = 0;
    for (; rr > goal && iterations < kMaxIterations; ++iterations) {
      ApplyOperator<<<kBlocks, kThreads>>>(p, ap);
      const double alpha = rr / Dot(p, ap, partials);
      AddScaled<<<kBlocks, kThreads>>>(u, alpha, p, u);
      AddScaled<<<kBlocks, kThreads>>>(r, -alpha, ap, r);
      const double next = Dot(r, r, partials);
      AddScaled<<<kBlocks, kThreads>>>(r, next / rr, p, p);
      rr = next;
    }
    Check(cudaDeviceSynchronize());
    times_ms.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    if (!(rr <= goal)) {
      std::fprintf(stderr, "step %d did not converge\n", step);
      return 1;
    }

    if (step % 50 == 0) {
      Check(cudaMemcpy(snapshot.data(), u, kBytes, cudaMemcpyDeviceToHost));
      std::printf("step %d: %d iterations, peak %.4f\n", step, iterations,
                  *std::max_element(snapshot.begin(), snapshot.end()));
    }
  }
  for (double* field : {u, b, r, p, ap, partials}) Check(cudaFree(field));

  std::sort(times_ms.begin(), times_ms.end());
  std::printf("{\"steps\": %d, \"recorded_ms\": %.3f}\n", kSteps,
              (times_ms[(kSteps - 1) / 2] + times_ms[kSteps / 2]) / 2);
  return 0;
}
