#include "analyzer/store/distribution.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ridgeline {
namespace {

// With 64 buckets to each doubling, a bucket's middle is within 0.8% of its values. Below 128 it is exact.
constexpr int kMantissaBits = 6;

int64_t bucket_of(int64_t value) {
  const int shift = std::max(0, 64 - std::countl_zero(static_cast<uint64_t>(value)) - kMantissaBits - 1);
  return (int64_t{shift} << kMantissaBits) + (value >> shift);
}

}  // namespace

double Distribution::Bucket::middle() const {
  const int64_t shift = std::clamp<int64_t>((index >> kMantissaBits) - 1, 0, 63);
  const double width = std::ldexp(1.0, static_cast<int>(shift));
  return static_cast<double>(index - (shift << kMantissaBits)) * width + (width - 1) / 2;
}

void Distribution::add(int64_t value, Precision precision) {
  ++count;
  accumulate(sum, value);
  min = std::min(min, value);
  max = std::max(max, value);
  if (precision == Precision::exact) return values.push_back(value);
  const int64_t index = bucket_of(value);
  auto bucket = std::ranges::lower_bound(buckets, index, {}, &Bucket::index);
  if (bucket == buckets.end() || bucket->index != index) bucket = buckets.insert(bucket, {index, 0});
  ++bucket->count;
}

void Distribution::merge(const Distribution& other) {
  accumulate(count, other.count);
  accumulate(sum, other.sum);
  min = std::min(min, other.min);
  max = std::max(max, other.max);
  values.insert(values.end(), other.values.begin(), other.values.end());

  std::vector<Bucket> merged;
  merged.reserve(std::max(buckets.size(), other.buckets.size()));
  auto own = buckets.begin();
  for (Bucket added : other.buckets) {
    for (; own != buckets.end() && own->index < added.index; ++own) merged.push_back(*own);
    if (own != buckets.end() && own->index == added.index) accumulate(added.count, (own++)->count);
    merged.push_back(added);
  }
  merged.insert(merged.end(), own, buckets.end());
  buckets = std::move(merged);
}

std::optional<double> Distribution::mean() const {
  return count > 0 ? std::optional(static_cast<double>(sum) / static_cast<double>(count)) : std::nullopt;
}

std::optional<double> Distribution::median() const {
  if (count <= 0) return std::nullopt;
  if (count <= 2) return mean();
  return count % 2 == 1 ? at_rank(count / 2) : (at_rank(count / 2 - 1) + at_rank(count / 2)) / 2;
}

double Distribution::at_rank(int64_t rank) const {
  if (!values.empty()) {
    std::vector<int64_t> sorted = values;
    std::ranges::nth_element(sorted, sorted.begin() + rank);
    return static_cast<double>(sorted[rank]);
  }
  for (const Bucket& bucket : buckets) {
    rank -= bucket.count;
    if (rank < 0) return std::max(static_cast<double>(min), std::min(bucket.middle(), static_cast<double>(max)));
  }
  return static_cast<double>(max);
}

}  // namespace ridgeline
