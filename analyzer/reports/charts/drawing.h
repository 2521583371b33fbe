// A roofline chart laid out as lines, dots and words, for an SVG file or a window.
#pragma once

#include "analyzer/reports/charts/chart.h"

namespace ridgeline {

// In pixels, for letters 12 pixels high. Each list is drawn over the one before it.
struct Drawing {
  struct Line {
    enum class Style { grid, roof, cache_roof, leader };
    double x1, y1, x2, y2;
    Style style;
  };
  struct Dot {
    double x, y, radius;
    Bound bound;
    std::string details;
    std::optional<size_t> row;  // in the roofline; nothing in the legend
  };
  struct Text {
    enum class Style { plain, title, caption, roof };
    enum class Anchor { start, middle, end };
    double x, y;        // on the baseline
    std::string words;  // printable
    Anchor anchor = Anchor::start;
    Style style = Style::plain;
    double degrees = 0;
  };

  std::vector<Line> lines;
  std::vector<Dot> dots;  // largest first
  std::vector<Text> texts;
};

// One above another, sharing the height.
Drawing drawing_of(const std::vector<RooflineChart>& charts, double width, double height);

}  // namespace ridgeline
