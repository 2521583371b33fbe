// How evenly one series of beats comes.
#pragma once

#include <deque>
#include <optional>

#include "schemas/beats.h"
#include "schemas/vocabulary.h"

namespace ridgeline::launcher {

struct Pace {
  int64_t period_ns;  // the median
  int64_t beats;      // that it is taken over
};

class Rhythm {
 public:
  // Takes the latest beats that it has not seen. Those between two calls may be more than the series keeps.
  void catch_up(const spool::Beats::Series& series);

  [[nodiscard]] spool::BeatSource source() const { return source_; }
  [[nodiscard]] uint64_t count() const { return count_; }
  [[nodiscard]] int64_t first_ns() const { return first_ns_; }
  [[nodiscard]] int64_t silence_ns(int64_t now_ns) const { return now_ns - last_ns_; }
  // Whether more beats can be expected.
  [[nodiscard]] bool is_alive(int64_t now_ns) const;
  // Of the last second or more, if the program has settled into it.
  [[nodiscard]] std::optional<Pace> steady_pace(int64_t now_ns, int64_t last_load_ns) const;
  // Of the intervals that lie wholly in this time.
  [[nodiscard]] std::optional<Pace> pace_between(int64_t from_ns, int64_t to_ns) const;

 private:
  struct Interval {
    uint64_t number;  // of the beat that ends it
    int64_t from_ns;
    int64_t ns;
  };
  using Position = std::deque<Interval>::const_iterator;

  static int64_t median_of(const Position& first, const Position& last);

  spool::BeatSource source_{};
  uint64_t count_ = 0;
  int64_t first_ns_ = kUnknown;
  int64_t last_ns_ = kUnknown;
  std::deque<Interval> intervals_;
};

}  // namespace ridgeline::launcher
