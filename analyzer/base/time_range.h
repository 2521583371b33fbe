// Times, which are nanoseconds from the start of a trace.
#pragma once

#include <algorithm>

#include "schemas/vocabulary.h"

namespace ridgeline {

// Times beyond this either way are damage. Within it, sums and differences of times cannot overflow.
inline constexpr int64_t kLargestTimeNs = int64_t{1} << 61;

// From `from` up to, but not including, `to`.
struct TimeRange {
  int64_t from = kUnknown;
  int64_t to = kForever;

  [[nodiscard]] bool contains(int64_t time_ns) const { return time_ns >= from && time_ns < to; }
  [[nodiscard]] bool is_everything() const { return !known(from) && to == kForever; }
};

inline TimeRange intersection(TimeRange a, TimeRange b) { return {std::max(a.from, b.from), std::min(a.to, b.to)}; }

inline int64_t length_of(TimeRange range) { return range.to > range.from ? range.to - range.from : 0; }

}  // namespace ridgeline
