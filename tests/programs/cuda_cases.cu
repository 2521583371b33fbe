// CUDA programs for the GPU suite.
#include <cuda_profiler_api.h>

#include <vector>

#include "cases.h"
#include "common.cuh"

__global__ void tiny() {}
__global__ void outside() {}
__global__ void write_to(int* target) { *target = 1; }

__global__ void spin(long nanoseconds) {
  const auto now = [] {
    long time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  for (const long start = now(); now() - start < nanoseconds;) {
  }
}

// These two do an amount of work that follows from their arguments.
__global__ void copy_vectors(const float4* from, float4* to, int count) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) to[i] = from[i];
}

extern "C" __global__ void multiply_add(float* results, float factor, long rounds) {
  float a = threadIdx.x, b = a + 1, c = a + 2, d = a + 3;
  for (long round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < 64; ++i) a = a * factor + 1, b = b * factor + 1, c = c * factor + 1, d = d * factor + 1;
  }
  if (a + b + c + d == -1) *results = a;
}

// Keeps kValues numbers alive, to vary the registers that it needs.
template <int kValues>
__global__ void hungry(float* data, int rounds) {
  float values[kValues];
  for (int i = 0; i < kValues; ++i) values[i] = data[i];
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < kValues; ++i) values[i] = values[i] * values[(i + 1) % kValues] + 1;
  }
  for (int i = 0; i < kValues; ++i) data[i] = values[i];
}

__global__ void spills(int* data) {
  volatile int local[64];
  local[data[0] % 64] = 1;
  data[1] = local[data[2] % 64];
}

namespace {

void launch(long count, cudaStream_t stream = nullptr) {
  for (long i = 0; i < count; ++i) tiny<<<1, 32, 0, stream>>>();
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

template <int kValues>
void print_occupancies(float* data) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, hungry<kValues>));
  for (const int block : {32, 96, 256, 416, 1024}) {
    for (const int shared : {0, 5000, 20001, 48000}) {
      if (block > attributes.maxThreadsPerBlock) continue;
      int blocks = 0;
      check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, hungry<kValues>, block, shared));
      hungry<kValues><<<1, block, shared>>>(data, 1);
      std::printf("%d %d %d %d %d\n", kValues, attributes.numRegs, block, shared, blocks);
    }
  }
}

void occupancy(long) {
  float* data = zeroed_on_device<float>(256);
  print_occupancies<4>(data);
  print_occupancies<30>(data);
  print_occupancies<70>(data);
  print_occupancies<150>(data);
  check(cudaFuncSetAttribute(hungry<8>, cudaFuncAttributePreferredSharedMemoryCarveout, 25));
  print_occupancies<8>(data);
  spills<<<dim3(2, 3, 4), dim3(8, 4, 2)>>>(zeroed_on_device<int>(4));
  check(cudaDeviceSynchronize());
}

void memory(long) {
  void* first = nullptr;
  void* second = nullptr;
  check(cudaMalloc(&first, 100 << 20));
  check(cudaMallocAsync(&second, 50 << 20, nullptr));
  check(cudaMemset(first, 0, 4096));
  check(cudaMemcpy(second, first, 1 << 20, cudaMemcpyDeviceToDevice));
  check(cudaMemcpy(second, first, 0, cudaMemcpyDeviceToDevice));
  check(cudaFreeAsync(second, nullptr));
  check(cudaFree(first));
  check(cudaMalloc(&first, 10 << 20));
  tiny<<<1, 4096>>>();  // refused: too many threads
  cudaGetLastError();
  launch(3);
  check(cudaDeviceReset());
  launch(2);
  check(cudaDeviceSynchronize());
}

// CUPTI withholds the short kernels for as long as the long one runs.
void long_beside_short(long) {
  cudaStream_t fast = new_stream();
  launch(1, fast);
  in_range("long", [&] {
    spin<<<1, 1, 0, new_stream()>>>(3'000'000'000);
    for (int i = 0; i < 100; ++i) {
      nvtxRangePushA("short");
      launch(200, fast);
      nvtxRangePop();
      sleep_ms(20);
    }
  });
}

void capture_ranges(long count) {
  for (long i = 0; i < count; ++i) {
    outside<<<1, 1>>>();
    check(cudaProfilerStart());
    spin<<<1, 1>>>(20'000'000);
    launch(7);
    check(cudaProfilerStop());
    outside<<<1, 1>>>();
  }
  check(cudaDeviceSynchronize());
}

void storm(long count) {
  time_launches(count, [](long part) {
    launch(part);
    check(cudaDeviceSynchronize());
  });
}

// A storm for each line of input, on the core that the line names.
void storms(long count) {
  storm(count);
  for (int core = 0; std::fflush(stdout) == 0 && std::scanf("%d", &core) == 1;) {
    cpu_set_t cores{};
    CPU_SET(core, &cores);
    sched_setaffinity(0, sizeof(cores), &cores);
    storm(count);
  }
}

void threads(long count) {
  std::vector<std::thread> workers;
  for (long i = 0; i < count; ++i) {
    workers.emplace_back([] {
      cudaStream_t stream = new_stream();
      launch(2000, stream);
      check(cudaStreamSynchronize(stream));
    });
  }
  for (std::thread& worker : workers) worker.join();
}

void die_drained(long signal) {
  launch(1000);
  check(cudaDeviceSynchronize());
  sleep_ms(200);
  die(signal);
}

void die_busy(long signal) {
  launch(10);
  spin<<<1, 1>>>(2'000'000'000);
  sleep_ms(300);
  die(signal);
}

void exit_busy(long) {
  launch(10);
  spin<<<1, 1>>>(500'000'000);
}

void fault(long) {
  launch(5);
  write_to<<<1, 1>>>(nullptr);
  check(cudaDeviceSynchronize());
}

// Back to back, so that samples at their edges hold parts of two. Each takes over 100 us on an H100.
void known_work(long rounds) {
  constexpr int kVectors = 16 << 20;
  auto* memory = zeroed_on_device<float4>(4 * kVectors);
  for (long round = 0; round < rounds; ++round) {
    float4* from = memory + round % 2 * 2 * kVectors;
    copy_vectors<<<8192, 256>>>(from, from + kVectors, kVectors);
    multiply_add<<<2112, 256>>>(reinterpret_cast<float*>(memory), 0.5F, 24);
    tiny<<<1, 1>>>();
  }
  check(cudaDeviceSynchronize());
}

void ticks(long period_ms) {
  tick_until_input_ends(period_ms, [] {
    spin<<<1, 1>>>(1'000'000);
    launch(3);
  });
}

}  // namespace

int main(int argc, char** argv) {
  return run_case({{"occupancy", occupancy},
                   {"memory", memory},
                   {"long_beside_short", long_beside_short},
                   {"capture_ranges", capture_ranges},
                   {"storm", storm},
                   {"storms", storms},
                   {"threads", threads},
                   {"die_drained", die_drained},
                   {"die_busy", die_busy},
                   {"exit_busy", exit_busy},
                   {"fault", fault},
                   {"known_work", known_work},
                   {"ticks", ticks}},
                  argc, argv);
}
