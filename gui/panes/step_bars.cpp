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
  // Warm-up may be a thousand steps long, and is cut off.
  int64_t steady_ns = 0;
  int64_t longest_ns = 1;
  for (const StepBar& step : steps_) {
    longest_ns = std::max(longest_ns, step.ledger.span_ns());
    if (step.warm_up.empty()) steady_ns = std::max(steady_ns, step.ledger.span_ns());
  }
  top_ns_ = steady_ns > 0 ? std::min(longest_ns, steady_ns + steady_ns / 2) : longest_ns;
  Ledger all;
  for (const StepBar& step : steps_) {
    if (step.warm_up.empty() || steady_ns == 0) all.add(step.ledger);
  }
  const bool knows_causes = std::ranges::all_of(steps_, &StepBar::knows_causes);
  const auto is_notable = [&](int64_t ns) { return ns > all.span_ns() / 100; };
  Legend::Entries entries;
  for (size_t i = 0; i < kAccountNames.size() - (knows_causes ? 1 : 0); ++i) {
    if (is_notable(all.accounts.at(i))) entries.push_back({kAccountNames.at(i), colour_of(static_cast<Account>(i))});
  }
  if (knows_causes && is_notable(all[Account::idle])) entries.push_back({"Idle for:"});
  for (size_t i = 0; knows_causes && i < kIdleCauseNames.size(); ++i) {
    const auto cause = static_cast<IdleCause>(i);
    if (is_notable(all[cause])) entries.push_back({shown(ridgeline::in_words(cause)), colour_of(cause)});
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
  const auto stack = [&](int64_t ns, const QColor& colour) {
    const double height = room.height() * static_cast<double>(ns) / static_cast<double>(top_ns_);
    painter.fillRect(QRectF(room.left(), bottom - height, room.width(), height) & room, colour);
    bottom -= height;
  };
  for (const Account account : {Account::compute, Account::communication, Account::copy})
    stack(step.ledger[account], colour_of(account));
  if (!step.knows_causes) stack(step.ledger[Account::idle], colour_of(Account::idle));
  for (size_t i = 0; step.knows_causes && i < kIdleCauseNames.size(); ++i)
    stack(step.ledger.idle_by_cause.at(i), colour_of(static_cast<IdleCause>(i)));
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
  if (!std::ranges::all_of(steps_, &std::string::empty, &StepBar::warm_up)) caption += "; warm-up is hatched";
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
