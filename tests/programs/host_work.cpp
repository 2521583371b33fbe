// An OpenCL loop in which the device waits for two functions of the host. Tests find a line by its comment.
// With an argument, one of the two works inside the kernel.
#include <sys/mman.h>

#include <chrono>
#include <cmath>
#include <thread>

#include "session.h"

namespace {

[[gnu::noinline]] double smooth(double value) {
  for (int i = 0; i < 400'000; ++i) value = std::cos(value);  // smooth
  return value;
}

[[gnu::noinline]] void map_pages() {
  constexpr size_t kBytes = size_t{64} << 20;
  munmap(mmap(nullptr, kBytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), kBytes);
  asm volatile("");
}

[[gnu::noinline]] void fetch() {
  std::this_thread::sleep_for(std::chrono::milliseconds(6));  // fetch
  asm volatile("");
}

}  // namespace

int main(int argc, char** /*argv*/) {
  const Session session;
  cl_kernel kernel = session.build("__kernel void nothing() {}", "nothing");
  const size_t items = 1;
  double value = 0;
  for (int step = 0; step < 40; ++step) {
    if (argc > 1) {
      map_pages();
    } else {
      value = smooth(value + step);
    }
    fetch();
    check(clEnqueueNDRangeKernel(session.queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr),
          "the launch");
    check(clFinish(session.queue), "clFinish");
  }
  return value < 1 ? 0 : 1;
}
