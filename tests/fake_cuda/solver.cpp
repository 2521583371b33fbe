// A program that is linked with the fake cuBLAS and built with its lines. Tests find a line by its comment.
#include <cstdint>
#include <cstdio>

extern "C" {
void fake_initialize();
void fake_launch();
void fake_allocate(size_t bytes);
int cublasSgemm_v2(const int64_t* handle, int transposes_a, int transposes_b, int m, int n, int k, const float* alpha,
                   const void* a, int a_stride, const void* b, int b_stride, const float* beta, void* c, int c_stride);
}

namespace {

[[gnu::always_inline]] inline void smooth() {
  fake_launch();  // inlined
}

}  // namespace

int main() {
  const int64_t handle = 0;
  const float zero = 0;
  fake_initialize();
  fake_allocate(1 << 20);
  int status = 0;
  for (int m = 100; m <= 300; m += 100) {
    status +=
        cublasSgemm_v2(&handle, 0, 0, m, 20, 30, &zero, nullptr, m, nullptr, 30, &zero, nullptr, m + 1);  // product
    fake_launch();                                                                                        // own
    smooth();
  }
  fake_allocate(0);
  fake_launch();  // freed
  std::printf("%d\n", status);
}
