// Cuts a stretch of a run into steps, with the best finder that knows it and lesser ones in its gaps.
#pragma once

#include <optional>

#include "analyzer/steps/finder.h"

namespace ridgeline {

struct CutOptions {
  NameTest is_wanted;          // the ranges that the user named, for which nothing else may stand in
  bool omits_gaps = false;     // a step is its range alone, without the time since the last
  bool expects_marks = false;  // though none has come yet
};

struct Cut {
  std::vector<HostStep> steps;
  int64_t open_since_ns = kForever;  // the start of a step whose end is yet to come
  bool is_by_marks = false;
};

class Cutter {
 public:
  explicit Cutter(CutOptions options) : options_(std::move(options)) {}

  // `has_steps` if one ended before this time.
  Cut cut(const HostOutline& outline, TimeRange time, bool has_steps, bool ends_run);
  [[nodiscard]] bool has_marks() const { return has_marks_; }

 private:
  std::vector<HostStep> found_by(size_t finder, const Search& search) const;
  std::vector<HostStep> with_gaps_filled(const Search& search, const std::vector<HostStep>& steps, bool fills_end);
  std::vector<HostStep> found_in_gap(const Search& around, TimeRange gap, Search::Place place);

  CutOptions options_;
  FinderMemory memory_;
  bool has_marks_ = options_.expects_marks;
  bool trains_ = false;
  int depth_ = 0;
};

}  // namespace ridgeline
