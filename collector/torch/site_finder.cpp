#include "collector/torch/site_finder.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "collector/spool/thread.h"
#include "collector/torch/python_stack.h"

namespace ridgeline::torch {
namespace {

// A fingerprint does not show that a module has moved within its model, so those stacks are read again now and then.
constexpr int kGrowthOfUses = 32, kMostUsesPerRead = 1024;
constexpr size_t kMostBytes = 64 << 20;

// The first steps have many reads, whose time must not pass for the program's.
PythonStack read_stack_as_overhead() {
  const bool lists_frames = spool::control().wants_stacks != 0;
  if (!spool::recording()) return read_stack(lists_frames);
  spool::Overhead record{.start_ns = spool::this_thread().start_short_call()};
  PythonStack stack = read_stack(lists_frames);
  spool::Thread& thread = spool::this_thread();
  record.end_ns = thread.clock.now_ns();
  thread.stream.append(record, {{&record.name, spool::kReadingStack}});
  thread.abandon_short_call();
  return stack;
}

}  // namespace

bool SiteFinder::Site::is_of_live_objects() {
  const uint64_t now = deaths.load(std::memory_order_acquire);
  if (now == deaths_checked) return true;
  if (!std::ranges::all_of(objects, [](const IsAlive& is_alive) { return is_alive->load(); })) return false;
  deaths_checked = now;
  return true;
}

SiteFinder::Site& SiteFinder::read(uint64_t fingerprint) {
  const uint64_t deaths_before = deaths;
  Site& earlier = sites_[fingerprint];
  const bool is_repeated = earlier.uses_per_read > 0 && earlier.is_of_live_objects();
  const int uses = is_repeated ? std::min(kGrowthOfUses * earlier.uses_per_read, kMostUsesPerRead) : 1;
  PythonStack stack = read_stack_as_overhead();
  // The model has been rearranged, so other names are outdated too.
  if (is_repeated && stack.site != earlier.description.bytes) forget_all();
  Site& site = sites_[fingerprint];
  const size_t bytes = sizeof(Site) + stack.site.size() + stack.objects.capacity() * sizeof(IsAlive);
  bytes_ += bytes - site.bytes;
  return site = {.deaths_checked = deaths_before,
                 .uses_left = stack.has_inner_module ? uses - 1 : std::numeric_limits<int>::max(),
                 .uses_per_read = uses,
                 .description = spool::HashedBytes(std::move(stack.site)),
                 .objects = std::move(stack.objects),
                 .bytes = bytes};
}

void SiteFinder::forget_all() {
  sites_.clear();
  bytes_ = 0;
}

const spool::HashedBytes* SiteFinder::find() {
  const void* thread = readable_python_thread();
  if (thread == nullptr) return nullptr;
  if (bytes_ > kMostBytes) forget_all();
  const std::optional<uint64_t> fingerprint = fingerprint_of_stack(thread, last_frames_);
  Site& site = sites_[fingerprint.value_or(0)];
  if (!fingerprint || site.uses_left == 0 || !site.is_of_live_objects())
    return &read(fingerprint.value_or(0)).description;
  --site.uses_left;
  return &site.description;
}

}  // namespace ridgeline::torch
