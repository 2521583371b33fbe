#include "collector/cuda/footprints.h"

#include <map>
#include <mutex>
#include <vector>

#include "collector/spool/stream.h"

namespace ridgeline::cuda {
namespace {

// More launches than a GPU and CUPTI hold back together.
constexpr size_t kLaunchesRemembered = 1 << 18;
constexpr size_t kMostFootprints = 1 << 16;
constexpr size_t kMostAllocationsOfLaunch = 256;

struct Footprints {
  std::mutex mutex;
  std::map<uint64_t, uint64_t> bytes_by_address;
  std::map<std::vector<uint64_t>, uint32_t> numbers;  // by the sizes of their allocations
  std::vector<const std::vector<uint64_t>*> all;
  std::vector<uint64_t> addresses, sizes;  // of the launch in hand, kept to spare allocating them

  void add_allocation_at(uint64_t word) {
    auto found = bytes_by_address.upper_bound(word);
    if (found == bytes_by_address.begin()) return;
    const auto [address, bytes] = *--found;
    if (word - address >= bytes || std::ranges::count(addresses, address) > 0) return;
    addresses.push_back(address);
    sizes.push_back(bytes);
  }
};

// A correlation id and the number of its footprint, counted from 1.
std::array<std::atomic<uint64_t>, kLaunchesRemembered> recent_launches;

}  // namespace

void on_allocated(uint64_t address, uint64_t bytes) {
  auto& footprints = spool::immortal<Footprints>();
  const std::lock_guard lock(footprints.mutex);
  auto& all = footprints.bytes_by_address;
  // Those of a context that has ended were never freed.
  all.erase(all.lower_bound(address), all.lower_bound(address + bytes));
  all[address] = bytes;
}

void on_freed(uint64_t address) {
  auto& footprints = spool::immortal<Footprints>();
  const std::lock_guard lock(footprints.mutex);
  footprints.bytes_by_address.erase(address);
}

void remember_footprint(uint32_t correlation, const Launch& launch) {
  auto& footprints = spool::immortal<Footprints>();
  std::unique_lock lock(footprints.mutex, std::defer_lock);
  // Types are unknown, and a struct may hold pointers, so any aligned word may be one.
  for_each_argument(launch, [&](std::string_view value) {
    if (!lock) {
      lock.lock();
      footprints.addresses.clear();
      footprints.sizes.clear();
    }
    for (uint64_t word = 0; value.size() >= sizeof(word); value.remove_prefix(sizeof(word))) {
      std::memcpy(&word, value.data(), sizeof(word));
      footprints.add_allocation_at(word);
    }
  });
  if (!lock || footprints.sizes.empty() || footprints.sizes.size() > kMostAllocationsOfLaunch) return;
  auto found = footprints.numbers.find(footprints.sizes);
  if (found == footprints.numbers.end()) {
    if (footprints.all.size() >= kMostFootprints) return;
    found = footprints.numbers.emplace(footprints.sizes, footprints.all.size() + 1).first;
    footprints.all.push_back(&found->first);
  }
  recent_launches.at(correlation % kLaunchesRemembered)
      .store(uint64_t{correlation} << 32 | found->second, std::memory_order_relaxed);
}

std::string footprint_of_launch(uint32_t correlation) {
  const uint64_t launch = recent_launches.at(correlation % kLaunchesRemembered).load(std::memory_order_relaxed);
  std::string description;
  if (launch == 0 || launch >> 32 != correlation) return description;
  auto& footprints = spool::immortal<Footprints>();
  const std::lock_guard lock(footprints.mutex);
  for (const uint64_t bytes : *footprints.all.at(static_cast<uint32_t>(launch) - 1))
    spool::pack(description, spool::ArgumentDescription{spool::ArgumentKind::allocation, static_cast<int64_t>(bytes)});
  return description;
}

}  // namespace ridgeline::cuda
