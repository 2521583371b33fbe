#include "gui/timeline/overview_strip.h"

#include <QMouseEvent>

#include "gui/state/text.h"
#include "gui/state/theme.h"
#include "gui/timeline/device_painter.h"
#include "gui/timeline/track_painter.h"

namespace ridgeline::gui {
namespace {

constexpr double kNarrowestMark = 4;

}  // namespace

OverviewStrip::OverviewStrip(ViewState& state) : state_(state), whole_{state.document().outline().time} {
  setFixedHeight(2 * fontMetrics().height() + 4);
  setMouseTracking(true);
  setAccessibleName("Overview");
  connect(&state.navigation(), &Navigation::moved, this, [this] { update(); });
  connect(&state, &ViewState::range_changed, this, [this] { update(); });
}

void OverviewStrip::set_plot(int left, int width) {
  left_ = left;
  if (std::exchange(whole_.width, width) == width) return;
  state_.document().ask(
      Purpose::overview,
      [whole = whole_](Timeline& timeline) {
        const TrackTree& tree = timeline.outline().tree;
        std::vector<Band> bands;
        if (!tree.all_devices.lanes.empty())
          bands.push_back({"GPU busy", activity_of(timeline, tree.all_devices, whole)});
        if (!tree.all_threads.lanes.empty()) bands.push_back({"Host", activity_of(timeline, tree.all_threads, whole)});
        return bands;
      },
      [this](std::vector<Band> bands) {
        bands_ = std::move(bands);
        update();
      });
}

QRectF OverviewStrip::area_of(TimeRange time) const {
  const double from = std::max(0.0, whole_.x_of(time.from));
  const double to = std::min<double>(whole_.width, whole_.x_of(time.to));
  const double width = std::max(kNarrowestMark, to - from);
  return {left_ + (from + to - width) / 2, 0, width, static_cast<double>(height() - 1)};
}

bool OverviewStrip::is_on_view(double x) const {
  const QRectF view = area_of(state_.navigation().view());
  return view.width() < whole_.width - 1 && x > view.left() - kNarrowestMark && x < view.right() + kNarrowestMark;
}

void OverviewStrip::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const QRectF plot(left_, 0, whole_.width, height() - 1);
  painter.fillRect(plot, theme().base);
  painter.setPen(theme().text);
  painter.drawText(QRect(8, 0, left_ - 8, height()), Qt::AlignVCenter,
                   "Whole run\n" + shown_duration(static_cast<double>(whole_.time.to - whole_.time.from)));
  painter.setPen(theme().faint_text);
  for (double top = 2; const Band& band : bands_) {
    const double band_height = std::floor((plot.height() - 2) / static_cast<double>(bands_.size()));
    const QRectF area(plot.left(), top, plot.width(), band_height - 2);
    band.activity.computing.empty() ? paint_bars(painter, band.activity.busy, area, theme().host)
                                    : paint_device_use(painter, band.activity, area);
    painter.drawText(QRectF(0, top, left_ - 8, band_height - 2), Qt::AlignRight | Qt::AlignVCenter, band.name);
    top += band_height;
  }
  if (state_.range()) painter.fillRect(area_of(*state_.range()), translucent(theme().accent, 0.3));
  const QRectF view = area_of(state_.navigation().view());
  const QColor veil = translucent(theme().window, 0.35);
  painter.fillRect(QRectF(plot.topLeft(), view.bottomLeft()), veil);
  painter.fillRect(QRectF(view.topRight(), plot.bottomRight()), veil);
  painter.setPen(theme().accent);
  painter.drawRect(view.adjusted(0, 0, -1, -1));
  painter.fillRect(0, height() - 1, width(), 1, theme().rule);
}

void OverviewStrip::mousePressEvent(QMouseEvent* event) {
  const double x = event->position().x();
  if (x >= left_ - kNarrowestMark) drag_ = {x, state_.navigation().view(), is_on_view(x)};
}

void OverviewStrip::mouseMoveEvent(QMouseEvent* event) {
  const double x = event->position().x();
  if (!drag_) return setCursor(is_on_view(x) ? Qt::OpenHandCursor : x >= left_ ? Qt::IBeamCursor : Qt::ArrowCursor);
  drag_->has_moved = drag_->has_moved || std::abs(x - drag_->from_x) > 2;
  if (!drag_->has_moved) return;
  const int64_t from_ns = whole_.time_at(drag_->from_x - left_);
  const int64_t to_ns = std::clamp(whole_.time_at(x - left_), whole_.time.from, whole_.time.to);
  state_.navigation().glide_to(drag_->moves_view
                                   ? TimeRange{drag_->view.from + to_ns - from_ns, drag_->view.to + to_ns - from_ns}
                                   : TimeRange{std::min(from_ns, to_ns), std::max(from_ns, to_ns)});
}

void OverviewStrip::mouseReleaseEvent(QMouseEvent* /*event*/) {
  const std::optional<Drag> drag = std::exchange(drag_, std::nullopt);
  if (!drag || drag->has_moved) return;
  const int64_t from_ns = whole_.time_at(drag->from_x - left_) - state_.navigation().span_ns() / 2;
  state_.navigation().jump_to({from_ns, from_ns + state_.navigation().span_ns()});
}

}  // namespace ridgeline::gui
