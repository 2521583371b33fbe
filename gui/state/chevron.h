#pragma once

#include <QPainter>

#include "gui/state/theme.h"

namespace ridgeline::gui {

// The arrow of a row that can be folded.
inline void paint_chevron(QPainter& painter, const QPointF& centre, bool is_folded) {
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(theme().faint_text, 1.5));
  painter.drawPolyline(
      (is_folded ? QPolygonF({{-2, -4}, {2, 0}, {-2, 4}}) : QPolygonF({{-4, -2}, {0, 2}, {4, -2}})).translated(centre));
}

}  // namespace ridgeline::gui
