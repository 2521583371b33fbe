// Durations, summed up in a form that merges.
#pragma once

#include <optional>
#include <vector>

#include "schemas/vocabulary.h"

namespace ridgeline {

enum class Precision {
  bucketed,  // constant room; the median is within 1%
  exact,     // keeps every value
};

struct Distribution {
  struct Bucket {
    int64_t index;
    int64_t count;

    [[nodiscard]] double middle() const;
  };

  int64_t count = 0;
  int64_t sum = 0;
  int64_t min = kForever;
  int64_t max = kUnknown;
  // One of these two is used.
  std::vector<Bucket> buckets;  // sorted
  std::vector<int64_t> values;

  // `value` is not negative.
  void add(int64_t value, Precision precision);
  // Both must have the same precision.
  void merge(const Distribution& other);

  // Unknown, rather than zero, if nothing was measured.
  [[nodiscard]] int64_t known_sum() const { return count > 0 ? sum : kUnknown; }
  [[nodiscard]] std::optional<double> mean() const;
  [[nodiscard]] std::optional<double> median() const;
  // The value with this many below it, which must be fewer than `count`.
  [[nodiscard]] double at_rank(int64_t rank) const;
};

// Sums stop at the largest number, which only damaged input reaches.
constexpr void accumulate(int64_t& sum, int64_t value) {
  if (__builtin_add_overflow(sum, value, &sum)) sum = kForever;
}

}  // namespace ridgeline
