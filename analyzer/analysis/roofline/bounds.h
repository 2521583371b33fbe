// What bounds a piece of work, and how near it came. docs/roofline.md defines the terms.
#pragma once

#include "analyzer/model/costs/work.h"
#include "analyzer/model/roofs/roofs.h"

namespace ridgeline {

enum class Bound { compute, bandwidth, latency, communication, neither, unknown };
inline constexpr std::array kBoundNames{"compute", "bandwidth", "latency", "communication", "neither", "unknown"};

using TimeByBound = std::array<int64_t, kBoundNames.size()>;

struct Performance {
  Work work;  // of all the calls
  int64_t calls = 0;
  int64_t gpu_ns = 0;
  int64_t blocks = kUnknown;       // of its longest kernel
  bool bytes_are_traffic = false;  // counted at the memory, so caches have no part in them
};

struct Verdict {
  Bound bound = Bound::unknown;
  std::optional<double> least_ns;
  std::optional<bool> fits_in_cache;
  // The roofs that it was held to.
  std::optional<double> peak_flops_per_s;
  std::optional<double> peak_bytes_per_s;
  bool beats_memory = false;  // it fits in cache, and is faster than the memory could be
  bool is_held_to_cache = false;
  bool compute_takes_longer = false;
  bool lacks_blocks = false;
  bool overstates_bytes = false;  // the memory could not have moved its footprint in the time
};

Verdict judge(const Performance& performance, const Roofs& roofs, int64_t sms);
// For work whose bytes are only the most that it can have touched. `are_buffers` if the program named them one by one,
// rather than pointing into allocations that may be pools.
Verdict judge_footprint(const Performance& performance, const Roofs& roofs, int64_t sms, bool are_buffers);

}  // namespace ridgeline
