#include "collector/cuda/buffers.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <vector>

#include "collector/cuda/activities.h"
#include "collector/spool/session.h"
#include "collector/spool/stream.h"

namespace ridgeline::cuda {
namespace {

// About 4,800 kernels. CUPTI keeps a buffer until all its kernels end, so a larger one loses more in a crash.
constexpr size_t kBufferBytes = 1 << 20;
constexpr size_t kMostSpareBuffers = 8;

// CUPTI is never called under this lock: its buffer callbacks take it, and that deadlocks.
struct Pool {
  std::mutex mutex;
  std::vector<uint8_t*> spare;  // zeroed
  std::map<uint8_t*, int64_t> lent_at_ns;
  spool::Stream announcer{spool::Promises::records};
  bool closed = false;

  // The launcher waits for what these buffers hold, and knows it for lost if the process dies first.
  void announce_lent_buffers() {
    int64_t oldest_ns = kForever;
    for (const auto& [buffer, time_ns] : lent_at_ns) oldest_ns = std::min(oldest_ns, time_ns);
    announcer.set_pending_since(closed ? kForever : oldest_ns);
  }
};

// Refusing a buffer can crash CUPTI before 12.9, so the pool grows for as long as the GPU lags.
void CUPTIAPI lend(uint8_t** buffer, size_t* size, size_t* most_records) {
  *buffer = nullptr;
  *most_records = 0;
  spool::guarded([&] {
    auto& pool = spool::immortal<Pool>();
    const std::lock_guard lock(pool.mutex);
    if (pool.spare.empty()) pool.spare.push_back(static_cast<uint8_t*>(std::calloc(kBufferBytes, 1)));
    *buffer = pool.spare.back();
    pool.spare.pop_back();
    if (*buffer != nullptr) pool.lent_at_ns[*buffer] = spool::now_ns();
    pool.announce_lent_buffers();
  });
  *size = *buffer != nullptr ? kBufferBytes : 0;
}

void write_records(uint8_t* buffer, size_t valid_bytes) {
  CUpti_Activity* activity = nullptr;
  while (valid_bytes > 0 && cupti().next_record(buffer, valid_bytes, &activity) == CUPTI_SUCCESS) {
    write_activity(*activity);
  }
  size_t dropped = 0;
  if (cupti().dropped_records(nullptr, 0, &dropped) == CUPTI_SUCCESS) {
    spool::count(Anomaly::cupti_records_dropped, dropped);
  }
}

void recycle(uint8_t* buffer, size_t valid_bytes) {
  // Zeroed here, or the program's thread would do it at its next launch.
  std::fill_n(buffer, std::min(valid_bytes, kBufferBytes), 0);
  auto& pool = spool::immortal<Pool>();
  const std::lock_guard lock(pool.mutex);
  // One that is not ours was lent by a profiler whose callbacks we replaced.
  if (pool.lent_at_ns.erase(buffer) == 0) return;
  pool.announce_lent_buffers();
  if (pool.spare.size() < kMostSpareBuffers) {
    pool.spare.push_back(buffer);
  } else {
    std::free(buffer);
  }
}

void CUPTIAPI take_back(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*size*/,
                        size_t valid_bytes) {
  spool::guarded([&] { write_records(buffer, valid_bytes); });
  spool::guarded([&] { recycle(buffer, valid_bytes); });
}

}  // namespace

void promise_zeroed_buffers(bool zeroed) {
  uint8_t value = zeroed ? 1 : 0;
  size_t size = sizeof(value);
  cupti().set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &value);
}

void register_buffers() {
  promise_zeroed_buffers(true);
  const CUptiResult result = cupti().register_buffers(lend, take_back);
  if (result != CUPTI_SUCCESS) throw Unavailable(explain(result));
}

void give_up_lent_buffers() {
  auto& pool = spool::immortal<Pool>();
  const std::lock_guard lock(pool.mutex);
  pool.closed = true;
  pool.announce_lent_buffers();
}

}  // namespace ridgeline::cuda
