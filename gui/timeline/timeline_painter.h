// Paints what surrounds the events: the rows' names, the ruler, the selection and its arrows.
#pragma once

#include <QPainter>

#include "analyzer/timeline/ruler.h"
#include "gui/state/view_state.h"
#include "gui/timeline/row_layout.h"

namespace ridgeline::gui {

inline constexpr int kPinWidth = 24;

struct PaintInputs {
  const ViewState& state;
  const RowLayout& layout;
  Viewport view;
  int names_width;
  int ruler_height;
  QSize size;
  std::optional<TimeRange> range;  // also while it is being dragged
  std::optional<TimelineRow> hovered;
  const std::vector<Arrow>& waits;
};

// In the widget's coordinates.
class TimelinePainter {
 public:
  TimelinePainter(QPainter& painter, const PaintInputs& inputs);

  // The part of the widget in which the row may paint.
  [[nodiscard]] QRect room_of(const TimelineRow& row) const;
  void paint_background();
  // Hatches a part of the view, from 0 to 1, that would otherwise look idle.
  void paint_unread(double from, double to);
  void paint_foreground();

 private:
  [[nodiscard]] double x_of(int64_t time_ns) const;
  void paint_name(const TimelineRow& row);
  void paint_pin(const QPointF& centre, const QColor& colour);
  void paint_ruler();
  [[nodiscard]] QRectF label_of_range() const;
  void paint_range(TimeRange range);
  void paint_tiers(const TimelineRow& row);
  [[nodiscard]] std::optional<RowLayout::Band> band_of(const Picked& picked) const;
  // Returns the outline, which is empty if the band is unknown.
  QRectF paint_outline(const std::optional<RowLayout::Band>& band, TimeRange time, const QColor& colour);
  void paint_meeting(const Meeting& meeting);
  void paint_arrow(const Arrow& arrow);

  QPainter& painter_;
  const PaintInputs& inputs_;
  const TrackTree& tree_;
  QRect plot_;
  Ruler ruler_;
};

}  // namespace ridgeline::gui
