#include "analyzer/analysis/roofline/bounds.h"

namespace ridgeline {
namespace {

constexpr double kShortestBoundedNs = 2000;
// With one term unknown, the other is the bound only if it leaves little room for it.
constexpr double kConvincingShare = 0.7;
// Below this share of both roofs, neither explains the time.
constexpr double kLeastBoundingShare = 0.1;
// No GPU's arithmetic is too slow to keep up with its memory at so few operations a byte.
constexpr double kSurelyMemoryBoundIntensity = 1;
// A part of a working set up to this many times the cache's size may still be found there.
constexpr double kCacheReach = 2;

std::optional<double> rate_of(const std::optional<Roof>& roof) {
  return roof ? std::optional(roof->per_s) : std::nullopt;
}

std::optional<double> time_for(std::optional<double> amount, std::optional<double> per_s) {
  if (amount == 0) return 0;
  return amount && per_s ? std::optional(1e9 * *amount / *per_s) : std::nullopt;
}

}  // namespace

Verdict judge(const Performance& performance, const Roofs& roofs, int64_t sms) {
  const Work& work = performance.work;
  const auto calls = static_cast<double>(performance.calls);
  const auto gpu_ns = static_cast<double>(performance.gpu_ns);
  Verdict verdict{.peak_flops_per_s = work.flops ? rate_of(roofs.peak(work.type)) : std::nullopt,
                  .peak_bytes_per_s = work.bytes ? rate_of(roofs.memory) : std::nullopt,
                  .lacks_blocks = known(performance.blocks) && known(sms) && performance.blocks < sms - sms / 2};
  const bool is_faster_than_memory = time_for(work.bytes, rate_of(roofs.memory)).value_or(0) > gpu_ns;
  if (work.bytes && known(roofs.cache_bytes) && !performance.bytes_are_traffic) {
    // What works in place touches only half of the bytes that it moves, which its speed then gives away.
    const double working_set = *work.bytes / calls / (is_faster_than_memory ? 2 : 1);
    verdict.fits_in_cache = working_set < kCacheReach * static_cast<double>(roofs.cache_bytes);
  }
  verdict.beats_memory = verdict.fits_in_cache == true && is_faster_than_memory;
  verdict.is_held_to_cache = verdict.beats_memory && roofs.calibration;
  if (verdict.is_held_to_cache) verdict.peak_bytes_per_s = rate_of(roofs.cache(*work.bytes / calls));

  const std::optional<double> compute_ns = time_for(work.flops, verdict.peak_flops_per_s);
  const std::optional<double> memory_ns = time_for(work.bytes, verdict.peak_bytes_per_s);
  const double least_ns = std::max(compute_ns.value_or(0), memory_ns.value_or(0));
  const bool is_mere_traffic =
      !work.is_product && work.flops && work.bytes && *work.flops <= kSurelyMemoryBoundIntensity * *work.bytes;
  const bool knows_both = (compute_ns || is_mere_traffic) && memory_ns;
  const bool is_convincing = least_ns > kConvincingShare * gpu_ns;
  // The roof that is missing may be the one that matters, as the peak is for a product.
  const bool lacks_a_roof = !knows_both && ((work.flops && !compute_ns) || (work.bytes && !memory_ns));
  verdict.compute_takes_longer = compute_ns.value_or(0) > memory_ns.value_or(0);
  if (verdict.beats_memory && !verdict.is_held_to_cache) {
    verdict.peak_bytes_per_s.reset();
  } else if (knows_both || (lacks_a_roof ? is_convincing : least_ns > 0)) {
    verdict.least_ns = least_ns;
  }

  // The least time is unknown without both terms, but it is no more than the time taken.
  if (verdict.lacks_blocks || (knows_both ? least_ns : gpu_ns) < kShortestBoundedNs * calls) {
    verdict.bound = Bound::latency;
  } else if (knows_both && least_ns < kLeastBoundingShare * gpu_ns) {
    verdict.bound = Bound::neither;
  } else if (knows_both || is_convincing) {
    verdict.bound = verdict.compute_takes_longer ? Bound::compute : Bound::bandwidth;
  }
  return verdict;
}

Verdict judge_footprint(const Performance& performance, const Roofs& roofs, int64_t sms, bool are_buffers) {
  constexpr double kMostPlausibleShare = 1.05;
  const Verdict at_most = judge(performance, roofs, sms);
  // Fewer bytes would change nothing.
  if (at_most.least_ns && at_most.compute_takes_longer) return at_most;
  const double share = at_most.least_ns.value_or(0) / static_cast<double>(performance.gpu_ns);
  if (are_buffers && share > kConvincingShare && share <= kMostPlausibleShare) return at_most;
  Performance certain = performance;
  certain.work.bytes.reset();
  Verdict verdict = judge(certain, roofs, sms);
  if (verdict.bound != Bound::compute) verdict.least_ns.reset();
  if (at_most.bound == Bound::neither) verdict.bound = Bound::neither;
  verdict.fits_in_cache = at_most.fits_in_cache == true ? at_most.fits_in_cache : std::nullopt;
  verdict.overstates_bytes = share > kMostPlausibleShare;
  return verdict;
}

}  // namespace ridgeline
