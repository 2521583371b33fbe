#include "collector/torch/site_finder.h"

#include <tuple>
#include <utility>

#include "collector/spool/thread.h"
#include "collector/torch/python_stack.h"

namespace ridgeline::torch {
namespace {

constexpr int kFirstReads = 16;
constexpr int kReadsAfterADoubt = 1024;
constexpr uint32_t kCallsPerSpotCheck = 32;
// After this long the program may well be elsewhere, and a read costs little beside it.
constexpr int64_t kLongGapNs = 500'000;
// Another thread may keep the GIL for milliseconds. Spot checks then pause, for this many times as long.
constexpr int64_t kPausePerRead = 100;
constexpr int64_t kLongestUsualReadNs = 200'000;
constexpr size_t kMostSuccessors = 100'000;

// The first steps have many reads, whose time must not pass for the program's.
PythonStack read_stack_as_overhead(bool lists_frames) {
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

// At random, since a fixed stride could always miss the same turn of a loop.
bool SiteFinder::is_spot_check(int64_t now_ns, int64_t gap_ns) {
  random_ = random_ * 1'664'525 + 1'013'904'223;
  return (gap_ns > kLongGapNs || (random_ >> 16) % kCallsPerSpotCheck == 0) && now_ns >= no_checks_until_ns_;
}

SiteFinder::Successor& SiteFinder::successor_named(std::string_view name) {
  const uint64_t key = (last_site_ != nullptr ? last_site_->identity : 0) * 31 + std::hash<std::string_view>{}(name);
  if (last_site_ != nullptr && last_site_->last_successor != nullptr && last_site_->last_key == key)
    return *last_site_->last_successor;
  Successor& found = successors_.try_emplace(key, Successor{.reads_left = kFirstReads}).first->second;
  if (last_site_ != nullptr) std::tie(last_site_->last_key, last_site_->last_successor) = std::pair(key, &found);
  return found;
}

const spool::HashedBytes* SiteFinder::find(std::string_view name, Effort effort) {
  if (!can_read_stack()) return nullptr;
  if (successors_.size() + sites_.size() > kMostSuccessors) *this = {};
  Successor& next = successor_named(name);
  Successor* guess = std::exchange(last_guess_, nullptr);
  const int64_t start_ns = spool::this_thread().clock.now_ns();
  const int64_t gap_ns = start_ns - std::exchange(last_call_ns_, start_ns);
  const bool is_settled = next.reads_left == 0 && !next.varies;
  if (!is_settled || reads_in_doubt_ > 0 || effort != Effort::sample || is_spot_check(start_ns, gap_ns)) {
    PythonStack stack = read_stack_as_overhead(effort == Effort::read_and_list);
    // One slow read may be the scheduler's doing.
    const int64_t took_ns = spool::this_thread().clock.now_ns() - start_ns;
    if (const int64_t shorter_ns = std::min(took_ns, std::exchange(last_read_ns_, took_ns));
        shorter_ns > kLongestUsualReadNs)
      no_checks_until_ns_ = start_ns + kPausePerRead * shorter_ns;
    Site* site = &sites_
                      .try_emplace(stack.identity,
                                   Site{stack.identity, stack.own_identity, spool::HashedBytes(std::move(stack.site))})
                      .first->second;
    // Which of its loops a library is in, such as an optimiser, makes no difference.
    const bool is_expected = next.site != nullptr && next.site->own_identity == site->own_identity;
    // Something new after a guess, such as the end of a long loop: the guess may have been wrong.
    if (guess != nullptr && !is_expected) guess->reads_left = kReadsAfterADoubt;
    // The program has turned off its path, perhaps many guesses ago, and will do so again.
    reads_in_doubt_ = std::max(reads_in_doubt_ - 1, is_settled && !is_expected ? kReadsAfterADoubt : 0);
    next = {site, std::max(next.reads_left - 1, 0), next.varies || (next.site != nullptr && !is_expected)};
  } else {
    last_guess_ = &next;
  }
  last_site_ = next.site;
  return &next.site->description;
}

}  // namespace ridgeline::torch
