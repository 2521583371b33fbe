#include "gui/panes/histogram_view.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include "gui/state/text.h"
#include "gui/state/theme.h"

namespace ridgeline::gui {
namespace {

constexpr int kMargin = 10;

}  // namespace

HistogramView::HistogramView() { setAccessibleName("Durations of the selected row"); }

void HistogramView::set_histogram(Histogram histogram, const QString& title) {
  histogram_ = std::move(histogram);
  title_ = title;
  setFixedHeight(histogram_.counts.empty() ? 2 * fontMetrics().height() + 10 : 3 * fontMetrics().height() + 52);
  update();
}

QRectF HistogramView::plot() const {
  const int line = fontMetrics().height();
  return QRectF(rect()).adjusted(kMargin, 2 * line + 10, -kMargin, -line - 7);
}

bool HistogramView::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto& help = *static_cast<QHelpEvent*>(event);
  QString text = title_;
  if (!histogram_.counts.empty() && plot().contains(help.pos())) {
    const auto bins = static_cast<double>(histogram_.counts.size());
    const double bin = std::min(bins - 1, std::floor(bins * (help.pos().x() - plot().left()) / plot().width()));
    text = QString("%1 from about %2 to %3")
               .arg(shown(format_count(histogram_.counts[static_cast<size_t>(bin)])),
                    shown_duration(histogram_.duration_at(bin / bins)),
                    shown_duration(histogram_.duration_at((bin + 1) / bins)));
  }
  QToolTip::showText(help.globalPos(), as_tooltip(text), this);
  return true;
}

void HistogramView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().base);
  painter.fillRect(0, height() - 1, width(), 1, theme().rule);
  const QRectF area = plot();
  const int line = fontMetrics().height();
  const auto write = [&](double top, const QString& text, Qt::Alignment alignment) {
    painter.drawText(QRectF(area.left(), top, area.width(), line),
                     static_cast<int>(alignment.toInt()) | Qt::TextSingleLine,
                     painter.fontMetrics().elidedText(text, Qt::ElideRight, static_cast<int>(area.width())));
  };
  painter.setFont(emphasised(font()));
  write(5, title_, Qt::AlignLeft);
  painter.setFont(font());
  painter.setPen(theme().faint_text);
  write(5 + line, shown(histogram_.caption), Qt::AlignLeft);
  if (histogram_.counts.empty()) return;
  const auto tallest = static_cast<double>(std::ranges::max(histogram_.counts));
  const double bin_width = area.width() / static_cast<double>(histogram_.counts.size());
  const double bar_width = histogram_.least_ns == histogram_.most_ns ? area.width() / 10 : bin_width - 1;
  for (double x = area.left() + (bin_width - bar_width) / 2; const int64_t count : histogram_.counts) {
    // An outlier matters most, so one event still gets a bar.
    const double bar_height = count > 0 ? std::max(2.0, area.height() * static_cast<double>(count) / tallest) : 0;
    painter.fillRect(QRectF(x, area.bottom() - bar_height, bar_width, bar_height), translucent(theme().accent, 0.75));
    x += bin_width;
  }
  painter.fillRect(QRectF(area.left(), area.bottom(), area.width(), 1), theme().rule);
  const QString least = shown_duration(static_cast<double>(histogram_.least_ns));
  if (histogram_.least_ns == histogram_.most_ns) return write(area.bottom() + 3, least, Qt::AlignHCenter);
  write(area.bottom() + 3, least, Qt::AlignLeft);
  write(area.bottom() + 3, "log scale", Qt::AlignHCenter);
  write(area.bottom() + 3, shown_duration(static_cast<double>(histogram_.most_ns)), Qt::AlignRight);
}

}  // namespace ridgeline::gui
