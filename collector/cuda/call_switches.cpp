#include "collector/cuda/call_switches.h"

#include <array>
#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

#include "collector/spool/session.h"

namespace ridgeline::cuda {
namespace {

struct Switches {
  std::mutex mutex;
  std::atomic<Hearing> wanted{Hearing::least};
  CUpti_SubscriberHandle subscriber = nullptr;
  std::vector<std::tuple<CUpti_CallbackDomain, CUpti_CallbackId, Hearing>> all;
  std::array<std::array<std::atomic<uint32_t>, kIdsToSearch>, 2> threads_inside{};
};

// In the runtime, and in the driver; 0 for none.
thread_local std::array<CUpti_CallbackId, 2> entered{};

}  // namespace

void add_switch(CUpti_CallbackDomain domain, CUpti_CallbackId id, Hearing from) {
  spool::immortal<Switches>().all.emplace_back(domain, id, from);
}

void switch_callbacks(CUpti_SubscriberHandle subscriber, Hearing wanted) {
  auto& switches = spool::immortal<Switches>();
  const std::lock_guard lock(switches.mutex);
  switches.subscriber = subscriber;
  if (switches.wanted.exchange(wanted) >= wanted) return;
  for (const auto& [domain, id, from] : switches.all) {
    if (from <= wanted) cupti().enable_callback(1, subscriber, domain, id);
  }
}

void follow_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, CUpti_ApiCallbackSite site, Hearing from) {
  auto& switches = spool::immortal<Switches>();
  const size_t api = domain == CUPTI_CB_DOMAIN_RUNTIME_API ? 0 : 1;
  std::atomic<uint32_t>& inside = switches.threads_inside.at(api).at(id);
  if (site == CUPTI_API_ENTER) {
    entered.at(api) = id;
    inside.fetch_add(1, std::memory_order_relaxed);
    return;
  }
  // The callback may have been turned on during the call.
  if (std::exchange(entered.at(api), 0) != id) return;
  if (inside.fetch_sub(1, std::memory_order_relaxed) > 1 || switches.wanted.load(std::memory_order_relaxed) >= from)
    return;
  // Waiting could deadlock with CUPTI's own locks, and the next call will do as well.
  const std::unique_lock lock(switches.mutex, std::try_to_lock);
  if (lock && switches.wanted < from && inside == 0) cupti().enable_callback(0, switches.subscriber, domain, id);
}

}  // namespace ridgeline::cuda
