// A stretch of time drawn across a row of pixels.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "analyzer/store/tiles.h"

namespace ridgeline {

inline constexpr double kReachPixels = 4;

struct Viewport {
  TimeRange time{0, 1};
  int width = 1;

  [[nodiscard]] double ns_per_pixel() const { return static_cast<double>(time.to - time.from) / width; }
  // Differences are taken in integers, so that late times stay exact.
  [[nodiscard]] double x_of(int64_t time_ns) const { return static_cast<double>(time_ns - time.from) / ns_per_pixel(); }
  [[nodiscard]] int64_t time_at(double x) const { return time.from + std::llround(x * ns_per_pixel()); }
  // How far from a thing the pointer may be.
  [[nodiscard]] int64_t reach_ns() const { return std::llround(kReachPixels * ns_per_pixel()); }
  // The coarsest whose buckets are no wider than a pixel.
  [[nodiscard]] int level() const {
    return std::max(0, 63 - std::countl_zero(static_cast<uint64_t>((time.to - time.from) / width)));
  }
};

}  // namespace ridgeline
