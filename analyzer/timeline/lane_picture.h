// A lane's events in the pixels of one view.
#pragma once

#include "analyzer/analysis/roofline/bounds.h"
#include "analyzer/timeline/viewport.h"

namespace ridgeline {

// What the events of one subject share.
struct Look {
  enum class Paint { by_name, communication, copy, waiting, pass, other_pass };

  std::string name;
  size_t hue = 0;  // the same for a name wherever it appears, whatever its digits
  Paint paint = Paint::by_name;
  bool is_mark = false;
  bool is_highlighted = false;
  std::optional<Bound> bound;
};

// Steps and layers are numbered, and are alike all the same.
inline size_t hue_without_digits(std::string name) {
  std::erase_if(name, [](char c) { return c >= '0' && c <= '9'; });
  return std::hash<std::string>{}(name);
}

struct LanePicture {
  // An event that is wide enough to draw by itself, or a mark.
  struct Box {
    int64_t start;
    int64_t end;
    size_t look;
  };
  // The other events in one pixel.
  struct Column {
    size_t look = 0;     // of those that cover most
    float coverage = 0;  // above zero if there are any
    float leading = -1;  // what those cover
  };

  std::vector<Box> boxes;
  std::vector<Column> columns;  // empty if there are only boxes

  // `density` is the share of the time that the events fill.
  void add_to_columns(const Viewport& view, const Box& events, double density);
};

inline constexpr double kNarrowestBox = 2;
inline constexpr float kLeastCoverage = 1e-3F;

// Calls `add(column, share of that column)` for each that the stretch touches. One of no length touches one.
template <class Add>
void spread(const Viewport& view, int64_t from_ns, int64_t to_ns, const Add& add) {
  if (to_ns < view.time.from || from_ns > view.time.to) return;
  const double left = std::max(0.0, view.x_of(from_ns));
  const double right = std::min<double>(view.width, view.x_of(to_ns));
  int column = std::min(static_cast<int>(left), view.width - 1);
  do {
    add(column, std::max(0.0, std::min(right, column + 1.0) - std::max<double>(left, column)));
  } while (++column < right);
}

inline void LanePicture::add_to_columns(const Viewport& view, const Box& events, double density) {
  columns.resize(view.width);
  spread(view, events.start, events.end, [&](int x, double share) {
    Column& column = columns[x];
    const auto own = static_cast<float>(share * density);
    column.coverage = std::clamp(column.coverage + own, kLeastCoverage, 1.0F);
    if (own > column.leading) std::tie(column.look, column.leading) = std::pair(events.look, own);
  });
}

}  // namespace ridgeline
