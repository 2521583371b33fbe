#include "collector/spool/spare_segment.h"

#include <pthread.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <system_error>
#include <utility>

#include "collector/spool/session.h"
#include "collector/spool/thread.h"

namespace ridgeline::spool {
namespace {

// In a spool that is nearly full, a spare could take the room that another thread needs now.
constexpr int64_t kLeastFreeBytes = 32 * kLargestSegmentBytes;

struct Workshop {
  std::mutex mutex;  // held during the work, so that a fork never copies a file that is still open
  std::condition_variable ordered;
  Segment spare;
  Segment retired;  // stands for an order
  bool has_worker = false;

  [[noreturn]] void work() {
    // Or waking it could take the core from the thread that did.
    const sched_param priority{};
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &priority);
    for (std::unique_lock lock(mutex);;) {
      ordered.wait(lock, [&] { return static_cast<bool>(retired); });
      retired.unmap();
      if (spare || control().free_bytes < kLeastFreeBytes) continue;
      guarded([&] { spare = Segment::make(kLargestSegmentBytes, kForever, Promises::hints); });
      spare.populate(spare.size);
    }
  }

  // False while the program is at its limit of threads.
  bool hire_worker() {
    try {
      if (!has_worker) run_in_background([this] { work(); });
    } catch (const std::system_error&) {
      return false;
    }
    return has_worker = true;
  }
};

Workshop& workshop() {
  // A child has neither the worker nor the mappings.
  [[maybe_unused]] static const int kForkHandlers =
      pthread_atfork([] { immortal<Workshop>().mutex.lock(); }, [] { immortal<Workshop>().mutex.unlock(); },
                     [] { std::construct_at(&immortal<Workshop>()); });
  return immortal<Workshop>();
}

}  // namespace

Segment take_spare_after(const Segment& current) {
  Workshop& shop = workshop();
  const std::unique_lock lock(shop.mutex, std::try_to_lock);
  if (!lock) return {};
  if (shop.spare && shop.spare.made_ns <= current.made_ns) {
    shop.spare.seal();
    shop.spare.unmap();
  }
  return std::exchange(shop.spare, {});
}

void retire_and_order_spare(Segment sealed) {
  Workshop& shop = workshop();
  if (const std::unique_lock lock(shop.mutex, std::try_to_lock); lock && shop.hire_worker())
    std::swap(sealed, shop.retired);
  shop.ordered.notify_one();
  sealed.unmap();
}

}  // namespace ridgeline::spool
