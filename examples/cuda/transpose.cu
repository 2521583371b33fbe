// Transposes a matrix plainly, or with the argument "tiled" through shared memory. `prof-run --inspect` says why the
// first is slow.
#include <string>

#include "common.cuh"

constexpr int kSide = 8192;
constexpr int kTile = 32;
constexpr int kRowsOfBlock = 8;
constexpr int kRepeats = 200;

__global__ void transpose(const float* in, float* out) {
  const int column = blockIdx.x * kTile + threadIdx.x;
  for (int y = threadIdx.y; y < kTile; y += kRowsOfBlock) {
    const int row = blockIdx.y * kTile + y;
    out[column * kSide + row] = in[row * kSide + column];
  }
}

// Neighbouring threads now write neighbouring addresses too. The spare column keeps them in different banks.
__global__ void transpose_tiled(const float* in, float* out) {
  __shared__ float tile[kTile][kTile + 1];
  const int x = threadIdx.x;
  for (int y = threadIdx.y; y < kTile; y += kRowsOfBlock)
    tile[y][x] = in[(blockIdx.y * kTile + y) * kSide + blockIdx.x * kTile + x];
  __syncthreads();
  for (int y = threadIdx.y; y < kTile; y += kRowsOfBlock)
    out[(blockIdx.x * kTile + y) * kSide + blockIdx.y * kTile + x] = tile[x][y];
}

int main(int argc, char** argv) {
  const auto kernel = argc > 1 && argv[1] == std::string("tiled") ? transpose_tiled : transpose;
  const float* in = zeroed_on_device<float>(kSide * kSide);
  float* out = zeroed_on_device<float>(kSide * kSide);
  for (int i = 0; i < kRepeats; ++i)
    in_range("step", [&] { kernel<<<dim3(kSide / kTile, kSide / kTile), dim3(kTile, kRowsOfBlock)>>>(in, out); });
}
