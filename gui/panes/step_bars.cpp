#include "gui/panes/step_bars.h"

#include <QBoxLayout>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include "analyzer/reports/charts/step_figure.h"
#include "analyzer/reports/words/step_words.h"
#include "gui/state/text.h"
#include "gui/state/theme.h"

namespace ridgeline::gui {
namespace {

constexpr double kWidestColumn = 56;

QString in_words(const StepBar& step) {
  QStringList lines{shown(step.title + ": " + format_duration(step.ledger.span_ns()))};
  for (size_t i = 0; i < kAccountNames.size(); ++i) {
    if (const int64_t ns = step.ledger.accounts.at(i); ns > 0)
      lines.push_back(kAccountNames.at(i) + (" " + shown_duration(static_cast<double>(ns))));
  }
  if (step.ledger[Account::idle] > 0 && step.knows_causes)
    lines.back() += shown(": " + causes_in_words(step.ledger.idle_by_cause, 3));
  if (!step.warm_up.empty()) lines.push_back(shown("Warm-up: " + step.warm_up));
  return lines.join('\n');
}

}  // namespace

StepBars::StepBars() {
  setMinimumWidth(300);
  setAccessibleName("Steps as stacked bars");
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(8, 4, 0, 0);
  layout->addWidget(legend_, 0, Qt::AlignTop);
}

void StepBars::set_steps(std::vector<StepBar> steps) {
  steps_ = std::move(steps);
  top_ns_ = top_of_step_chart(steps_);
  // Only the parts that are large enough to see.
  StepBar all{.knows_causes = std::ranges::all_of(steps_, &StepBar::knows_causes)};
  for (const StepBar& step : steps_) {
    if (step.ledger.span_ns() <= top_ns_) all.ledger.add(step.ledger);
  }
  Legend::Entries entries;
  for (const StepPart& part : parts_of(all)) {
    if (part.ns > all.ledger.span_ns() / 100) entries.push_back({shown(part.name), part.colour});
  }
  legend_->set_entries(std::move(entries));
  update();
}

void StepBars::point_at(std::shared_ptr<const Members> members) {
  pointed_at_ = std::move(members);
  update();
}

QRectF StepBars::plot() const {
  const int line = fontMetrics().height();
  return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("88.8 ms") + 18, 2 * line, -10, -line - 8);
}

QRectF StepBars::column_of(size_t step) const {
  const double width = std::min(kWidestColumn, plot().width() / static_cast<double>(steps_.size()));
  return {plot().left() + width * static_cast<double>(step), plot().top(), width, plot().height()};
}

const StepBar* StepBars::step_at(double x) const {
  if (steps_.empty() || x < plot().left()) return nullptr;
  const auto index_at = [&](double at) { return static_cast<size_t>((at - plot().left()) / column_of(0).width()); };
  if (index_at(x) >= steps_.size()) return nullptr;
  const size_t end = std::clamp(index_at(x + 1), index_at(x) + 1, steps_.size());
  const std::span<const StepBar> here = std::span(steps_).subspan(index_at(x), end - index_at(x));
  return &*std::ranges::max_element(here, {}, [](const StepBar& step) { return step.ledger.span_ns(); });
}

bool StepBars::event(QEvent* event) {
  if (event->type() == QEvent::ToolTip) {
    const auto& help = *static_cast<QHelpEvent*>(event);
    const StepBar* step = step_at(help.x());
    QToolTip::showText(help.globalPos(), step != nullptr ? as_tooltip(in_words(*step)) : QString(), this);
    return true;
  }
  if (event->type() != QEvent::MouseButtonPress || !isEnabled()) return QWidget::event(event);
  if (const StepBar* step = step_at(static_cast<QMouseEvent*>(event)->position().x())) Q_EMIT chosen(step->members);
  return true;
}

void StepBars::paint_bar(QPainter& painter, const StepBar& step, const QRectF& column) const {
  const double gap = column.width() >= 4 ? std::max(0.5, column.width() / 10) : 0;
  const QRectF room = column.adjusted(gap, 0, -gap, 0);
  double bottom = room.bottom();
  for (const StepPart& part : parts_of(step)) {
    const double height =
        room.height() * static_cast<double>(part.ns) / static_cast<double>(std::max(top_ns_, step.ledger.span_ns()));
    painter.fillRect(QRectF(room.left(), bottom - height, room.width(), height) & room, QColor(part.colour));
    bottom -= height;
  }
  if (!step.warm_up.empty())
    painter.fillRect(QRectF(QPointF(room.left(), std::max(bottom, room.top())), room.bottomRight()),
                     QBrush(theme().base, Qt::BDiagPattern));
}

void StepBars::paint_axes(QPainter& painter) const {
  const int line = fontMetrics().height();
  for (const double share : {0.0, 0.5, 1.0}) {
    const double y = plot().bottom() - share * plot().height();
    painter.fillRect(QRectF(plot().left(), y, plot().width(), 1), theme().rule);
    painter.drawText(QRectF(0, y - line, plot().left() - 6, 2 * line), Qt::AlignRight | Qt::AlignVCenter,
                     share > 0 ? shown_duration(share * static_cast<double>(top_ns_)) : "0");
  }
  QString caption = shown(steps_.size() > 1 ? steps_.front().title + " to " + steps_.back().title : steps_[0].title);
  if (!std::ranges::all_of(steps_, &std::string::empty, &StepBar::warm_up))
    caption += "; warm-up is hatched, and may be shrunk";
  painter.drawText(QPointF(plot().left(), plot().bottom() + line), caption);
}

void StepBars::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().base);
  if (steps_.empty()) return;
  painter.setOpacity(isEnabled() ? 1 : 0.35);
  painter.setPen(theme().faint_text);
  paint_axes(painter);
  const bool is_dense = column_of(0).width() < 1;
  for (size_t i = 0; i < (is_dense ? static_cast<size_t>(plot().width()) : steps_.size()); ++i) {
    const QRectF pixel(plot().left() + static_cast<double>(i), plot().top(), 1, plot().height());
    is_dense ? paint_bar(painter, *step_at(pixel.left()), pixel) : paint_bar(painter, steps_[i], column_of(i));
  }
  painter.setPen(QPen(theme().highlight, 2));
  const auto pointed_at = std::ranges::find(steps_, pointed_at_, &StepBar::members);
  if (pointed_at != steps_.end()) painter.drawRect(column_of(pointed_at - steps_.begin()));
}

}  // namespace ridgeline::gui
