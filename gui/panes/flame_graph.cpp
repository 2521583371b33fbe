#include "gui/panes/flame_graph.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include "analyzer/timeline/lane_picture.h"
#include "gui/state/text.h"
#include "gui/state/theme.h"

namespace ridgeline::gui {

FlameGraph::FlameGraph() {
  setMinimumWidth(260);
  setAccessibleName("Modules as a flame graph");
}

void FlameGraph::set_modules(ModuleFigure modules) {
  modules_ = std::move(modules);
  levels_ = 1;
  for (const ModuleFigure::Box& box : modules_.boxes) levels_ = std::max(levels_, box.depth + 1);
  in_view_ = {0, std::max<int64_t>(modules_.gpu_ns, 1)};
  update();
}

void FlameGraph::point_at(std::shared_ptr<const Members> members) {
  pointed_at_ = std::move(members);
  update();
}

QRectF FlameGraph::area_of(const ModuleFigure::Box& box) const {
  const QRectF room = QRectF(rect()).adjusted(8, 6, -8, -fontMetrics().height() - 6);
  const double height = std::min(room.height() / static_cast<double>(levels_), 2.3 * fontMetrics().height());
  const double scale = room.width() / static_cast<double>(length_of(in_view_));
  const TimeRange part = intersection(box.ns, in_view_);
  return {room.left() + scale * static_cast<double>(part.from - in_view_.from),
          room.top() + height * static_cast<double>(box.depth), scale * static_cast<double>(length_of(part)), height};
}

const ModuleFigure::Box* FlameGraph::box_at(const QPointF& point) const {
  const auto found =
      std::ranges::find_if(modules_.boxes, [&](const ModuleFigure::Box& box) { return area_of(box).contains(point); });
  return found != modules_.boxes.end() ? &*found : nullptr;
}

bool FlameGraph::event(QEvent* event) {
  if (event->type() == QEvent::ToolTip) {
    const auto& help = *static_cast<QHelpEvent*>(event);
    const ModuleFigure::Box* box = box_at(help.pos());
    QToolTip::showText(help.globalPos(),
                       box == nullptr ? QString()
                                      : as_tooltip(shown(box->path) + "\n" +
                                                   shown(format_duration(length_of(box->ns)) + ", " +
                                                         format_share(length_of(box->ns), modules_.gpu_ns))),
                       this);
    return true;
  }
  const bool zooms = event->type() == QEvent::MouseButtonDblClick;
  if ((event->type() != QEvent::MouseButtonPress && !zooms) || !isEnabled()) return QWidget::event(event);
  const ModuleFigure::Box* box = box_at(static_cast<QMouseEvent*>(event)->position());
  if (zooms) in_view_ = box != nullptr ? box->ns : TimeRange{0, std::max<int64_t>(modules_.gpu_ns, 1)};
  if (box != nullptr && !zooms) Q_EMIT chosen(box->members);
  update();
  return true;
}

void FlameGraph::paintEvent(QPaintEvent* /*event*/) {
  constexpr double kNarrowestNamed = 28;
  QPainter painter(this);
  painter.fillRect(rect(), theme().base);
  painter.setOpacity(isEnabled() ? 1 : 0.35);
  for (const ModuleFigure::Box& box : modules_.boxes) {
    const QRectF area = area_of(box).adjusted(0, 0, -1, -1);
    if (area.width() <= 0) continue;
    const QColor colour = box.members == pointed_at_ ? theme().highlight : colour_of_hue(hue_without_digits(box.name));
    painter.fillRect(area, colour);
    if (area.width() < kNarrowestNamed || area.height() < fontMetrics().height() - 2) continue;
    const auto fitted = [&](const std::string& text) {
      return fontMetrics().elidedText(shown(text), Qt::ElideRight, static_cast<int>(area.width()) - 5);
    };
    const std::string share = format_share(length_of(box.ns), modules_.gpu_ns);
    painter.setPen(ink_on(colour));
    painter.drawText(area.adjusted(4, 0, 0, 0), Qt::AlignVCenter,
                     area.height() >= 2 * fontMetrics().height() ? fitted(box.name) + "\n" + fitted(share)
                                                                 : fitted(box.name + " " + share));
  }
  painter.setPen(theme().faint_text);
  if (!modules_.boxes.empty())
    painter.drawText(rect().adjusted(8, 0, 0, -3), Qt::AlignBottom,
                     "Double-click a module to zoom in, and here to zoom out.");
}

}  // namespace ridgeline::gui
