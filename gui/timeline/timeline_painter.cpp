#include "gui/timeline/timeline_painter.h"

#include <QPainterPath>

#include "gui/state/chevron.h"
#include "gui/state/text.h"
#include "gui/state/theme.h"

namespace ridgeline::gui {
namespace {

constexpr int kIndent = 12;
constexpr int kFoldWidth = 18;

QString length_in_words(TimeRange range) { return "↔ " + shown(exact_duration(range.to - range.from)); }

}  // namespace

TimelinePainter::TimelinePainter(QPainter& painter, const PaintInputs& inputs)
    : painter_(painter),
      inputs_(inputs),
      tree_(inputs.state.document().outline().tree),
      plot_(inputs.names_width, inputs.ruler_height, inputs.view.width, inputs.size.height() - inputs.ruler_height),
      ruler_(ruler_of(inputs.view, painter.fontMetrics().horizontalAdvance("+000.00 ms") + 16)) {}

// Kept near the widget, since Qt's coordinates overflow long before times do.
double TimelinePainter::x_of(int64_t time_ns) const {
  return plot_.left() + std::clamp<double>(inputs_.view.x_of(time_ns), -4 * plot_.width(), 5 * plot_.width());
}

QRect TimelinePainter::room_of(const TimelineRow& row) const {
  const int top = row.is_pinned ? row.top : std::max(row.top, inputs_.layout.scrolling_top());
  return {0, top, inputs_.size.width(), row.bottom() - top};
}

void TimelinePainter::paint_background() {
  painter_.fillRect(QRect({}, inputs_.size), theme().base);
  painter_.fillRect(0, 0, inputs_.names_width, inputs_.size.height(), theme().window);
  for (const Ruler::Tick& tick : ruler_.ticks) {
    if (!tick.label.empty() && tick.time_ns >= inputs_.view.time.from)
      painter_.fillRect(QRectF(x_of(tick.time_ns), plot_.top(), 1, plot_.height()), theme().grid);
  }
  for (const TimelineRow& row : inputs_.layout.visible()) {
    // No line parts a model from its stream.
    if (row.content == TimelineRow::Content::model) continue;
    const QRect room = room_of(row);
    if (tree_.nodes[row.node].is_group()) painter_.fillRect(room, theme().heading);
    painter_.fillRect(0, room.bottom(), room.width(), 1,
                      tree_.nodes[row.node].is_group() ? theme().rule : translucent(theme().rule, 0.6));
  }
}

void TimelinePainter::paint_unread(double from, double to) {
  const QRectF part(plot_.left() + from * plot_.width(), plot_.top(), (to - from) * plot_.width(), plot_.height());
  if (part.width() >= 1) painter_.fillRect(part.intersected(plot_), QBrush(theme().rule, Qt::BDiagPattern));
}

void TimelinePainter::paint_foreground() {
  for (const TimelineRow& row : inputs_.layout.visible()) paint_name(row);
  painter_.setClipping(false);
  if (inputs_.layout.scrolling_top() > plot_.top())
    painter_.fillRect(0, inputs_.layout.scrolling_top() - 1, inputs_.size.width(), 2, theme().faint_text);
  painter_.fillRect(inputs_.names_width - 1, 0, 1, inputs_.size.height(), theme().rule);
  if (tree_.nodes.empty()) {
    painter_.setPen(theme().faint_text);
    painter_.drawText(plot_, Qt::AlignCenter, "This trace has no events to draw.");
  }
  paint_ruler();
  if (inputs_.range) paint_range(*inputs_.range);
  if (const Meeting* meeting = inputs_.state.meeting()) paint_meeting(*meeting);
  if (const std::optional<Picked>& picked = inputs_.state.picked())
    paint_outline(band_of(*picked), time_of(*picked), theme().text);
  painter_.setClipRect(plot_);
  painter_.setRenderHint(QPainter::Antialiasing);
  for (const Arrow& arrow : inputs_.waits) paint_arrow(arrow);
  if (inputs_.state.details())
    std::ranges::for_each(inputs_.state.details()->arrows, [&](const Arrow& arrow) { paint_arrow(arrow); });
}

void TimelinePainter::paint_name(const TimelineRow& row) {
  const TrackNode& node = tree_.nodes[row.node];
  const QRect room = room_of(row);
  if (row.height == 0) return;
  const bool is_model = row.content == TimelineRow::Content::model;
  painter_.save();
  painter_.setClipRect(room);
  painter_.setRenderHint(QPainter::Antialiasing);
  // The name of a tall row stays in view while any of it is.
  const int height = is_model ? static_cast<int>(row.lane_height) + 2
                     : row.content == TimelineRow::Content::lanes
                         ? std::min(row.height, painter_.fontMetrics().height() + 8)
                         : row.height;
  const QRectF line(4 + (row.is_pinned ? 0 : node.depth * kIndent), std::min(room.top(), row.bottom() - height), 0,
                    height);
  if (inputs_.layout.can_fold(row.node) && !(row.is_pinned && node.is_group()))
    paint_chevron(painter_, {line.left() + 7, line.center().y()}, inputs_.layout.is_folded(row.node));
  const bool is_hovered = inputs_.hovered && inputs_.hovered->node == row.node && inputs_.hovered->top == row.top;
  const bool shows_pin = is_hovered || row.is_pinned;
  if (shows_pin) {
    paint_pin({inputs_.names_width - kPinWidth / 2.0, line.center().y()},
              inputs_.layout.is_pinned(row.node) ? theme().accent : theme().faint_text);
  }
  if (is_model) {
    paint_tiers(row);
    return painter_.restore();
  }
  if (node.is_group()) painter_.setFont(emphasised(painter_.font()));
  const QRectF text = line.adjusted(kFoldWidth, 0, inputs_.names_width - line.left() - (shows_pin ? kPinWidth : 4), 0);
  painter_.setPen(theme().text);
  painter_.drawText(text, Qt::AlignVCenter | Qt::TextSingleLine,
                    painter_.fontMetrics().elidedText(shown(row.is_pinned ? tree_.path_of(row.node) : node.name),
                                                      row.is_pinned ? Qt::ElideMiddle : Qt::ElideRight,
                                                      static_cast<int>(text.width())));
  painter_.restore();
}

void TimelinePainter::paint_tiers(const TimelineRow& row) {
  const std::span<const ModelLevel> levels = inputs_.layout.levels_of(row.node);
  painter_.setPen(theme().faint_text);
  for (int position = 0; position < std::ssize(levels); ++position) {
    if (position > 0 && levels[position - 1].tier == levels[position].tier) continue;
    painter_.drawText(QRectF(0, row.top_of_lane(position) - 1, inputs_.names_width - kPinWidth, row.lane_height),
                      Qt::AlignRight | Qt::AlignVCenter,
                      kModelTierNames.at(static_cast<size_t>(levels[position].tier)));
  }
}

void TimelinePainter::paint_pin(const QPointF& centre, const QColor& colour) {
  painter_.setPen(QPen(colour, 1.2));
  painter_.setBrush(colour);
  painter_.drawPolygon(QPolygonF({{-2, -5}, {2, -5}, {2, -1}, {4, 1}, {-4, 1}, {-2, -1}}).translated(centre));
  painter_.drawLine(centre, centre + QPointF(0, 6));
}

void TimelinePainter::paint_ruler() {
  const int height = inputs_.ruler_height;
  painter_.fillRect(0, 0, inputs_.size.width(), height, theme().window);
  painter_.fillRect(0, height - 1, inputs_.size.width(), 1, theme().rule);
  painter_.setPen(theme().text);
  painter_.drawText(QRect(0, 0, inputs_.names_width - 8, height), Qt::AlignRight | Qt::AlignVCenter,
                    shown(ruler_.origin));
  painter_.setClipRect(plot_.left(), 0, plot_.width(), inputs_.size.height());
  painter_.setPen(theme().faint_text);
  for (const Ruler::Tick& tick : ruler_.ticks) {
    const double x = x_of(tick.time_ns);
    const int length = tick.label.empty() ? 4 : height - 4;
    painter_.fillRect(QRectF(x, height - length, 1, length), translucent(theme().faint_text, 0.5));
    const QString label = shown(tick.label);
    const QRectF area(x + 4, 0, painter_.fontMetrics().horizontalAdvance(label) + 2, height - 3);
    // Part of a number would be a wrong one.
    if (x >= plot_.left() && area.right() <= plot_.right() && !area.intersects(label_of_range()))
      painter_.drawText(area, Qt::AlignVCenter, label);
  }
}

QRectF TimelinePainter::label_of_range() const {
  if (!inputs_.range || x_of(inputs_.range->to) < plot_.left() || x_of(inputs_.range->from) > plot_.right()) return {};
  QRectF label(0, 2, painter_.fontMetrics().horizontalAdvance(length_in_words(*inputs_.range)) + 12,
               inputs_.ruler_height - 5);
  const double middle = (std::max<double>(x_of(inputs_.range->from), plot_.left()) +
                         std::min<double>(x_of(inputs_.range->to), plot_.right())) /
                        2;
  label.moveLeft(std::max<double>(plot_.left(), std::min(middle - label.width() / 2, plot_.right() - label.width())));
  return label;
}

// What lies outside is veiled, so that the events inside keep their colours.
void TimelinePainter::paint_range(TimeRange range) {
  const QRectF label = label_of_range();
  if (label.isEmpty()) return;
  const double left = x_of(range.from);
  const double right = x_of(range.to);
  const QColor veil = translucent(theme().heading, 0.55);
  painter_.fillRect(QRectF(plot_.left(), plot_.top(), std::max(0.0, left - plot_.left()), plot_.height()), veil);
  painter_.fillRect(QRectF(right, plot_.top(), plot_.width(), plot_.height()), veil);
  painter_.fillRect(QRectF(left, 0, right - left, plot_.top()), translucent(theme().accent, 0.18));
  for (const double x : {left, right - 1}) painter_.fillRect(QRectF(x, 0, 1, inputs_.size.height()), theme().accent);
  painter_.fillRect(label, theme().accent);
  painter_.setPen(ink_on(theme().accent));
  painter_.drawText(label, Qt::AlignCenter, length_in_words(range));
}

std::optional<RowLayout::Band> TimelinePainter::band_of(const Picked& picked) const {
  const RowLayout& layout = inputs_.layout;
  if (const auto* event = std::get_if<EventRef>(&picked)) return layout.band_of(event->lane);
  if (const auto* gap = std::get_if<PickedGap>(&picked)) return layout.band_of(gap->node, 0);
  const auto* part = std::get_if<PickedPart>(&picked);
  if (part == nullptr)
    return layout.band_of(
        std::ranges::find(tree_.nodes, TrackNode::Kind::steps, &TrackNode::kind) - tree_.nodes.begin(), 0);
  const std::span<const ModelLevel> levels = layout.levels_of(part->node);
  const auto level = std::ranges::find(levels, part->part.level);
  return level != levels.end() ? layout.band_of(part->node, static_cast<int>(level - levels.begin())) : std::nullopt;
}

QRectF TimelinePainter::paint_outline(const std::optional<RowLayout::Band>& band, TimeRange time,
                                      const QColor& colour) {
  if (!band) return {};
  painter_.setClipRect(band->is_pinned ? plot_ : plot_.adjusted(0, inputs_.layout.scrolling_top() - plot_.top(), 0, 0));
  const double left = x_of(time.from);
  const QRectF outline(left - 1, band->top, std::max(1.0, x_of(time.to) - left) + 2, band->height - 1);
  painter_.setPen(QPen(colour, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
  painter_.setBrush(Qt::NoBrush);
  painter_.drawRect(outline);
  return outline;
}

void TimelinePainter::paint_meeting(const Meeting& meeting) {
  for (int64_t node = 0; node < std::ssize(tree_.nodes); ++node) {
    const TrackNode& own = tree_.nodes[node];
    const auto time = meeting.times.find(own.rank);
    const bool is_drawn_here =
        own.kind == TrackNode::Kind::device || (own.kind == TrackNode::Kind::rank && own.devices == 0);
    if (!is_drawn_here || time == meeting.times.end()) continue;
    const bool is_last = own.rank == meeting.last_rank;
    const QRectF outline =
        paint_outline(inputs_.layout.band_of(node, 0), time->second, is_last ? theme().highlight : theme().text);
    if (outline.isEmpty() || outline.right() < plot_.left() || outline.left() > plot_.right()) continue;
    const QString text = is_last ? QString("Rank %1 arrives last").arg(own.rank)
                                 : "waits " + shown_duration(static_cast<double>(meeting.wait_ns(own.rank)));
    QRectF label(0, 0, painter_.fontMetrics().horizontalAdvance(text) + 8, painter_.fontMetrics().height());
    label.moveCenter(outline.center());
    if (label.width() > outline.width()) label.moveRight(outline.left() - 3);
    label.moveLeft(std::max<double>(label.left(), plot_.left()));
    painter_.fillRect(label, is_last ? theme().highlight : theme().base);
    painter_.setPen(is_last ? ink_on(theme().highlight) : theme().text);
    painter_.drawText(label, Qt::AlignCenter, text);
  }
}

void TimelinePainter::paint_arrow(const Arrow& arrow) {
  const auto point_of = [&](Id lane, int64_t time_ns) -> std::optional<QPointF> {
    const std::optional<RowLayout::Band> band = inputs_.layout.band_of(lane);
    if (!band) return std::nullopt;
    // An end that is scrolled away stays at the edge, so that it points at no other row.
    const double highest = band->is_pinned ? plot_.top() : inputs_.layout.scrolling_top();
    return QPointF(x_of(time_ns), std::clamp<double>(band->top + band->height / 2, highest,
                                                     std::max<double>(highest, plot_.bottom() + 8)));
  };
  const std::optional<QPointF> from = point_of(arrow.from_lane, arrow.from_ns);
  const std::optional<QPointF> to = point_of(arrow.to_lane, arrow.to_ns);
  if (!from || !to || std::max(from->x(), to->x()) < plot_.left() || std::min(from->x(), to->x()) > plot_.right())
    return;
  const QPointF reach(std::clamp(std::abs(to->x() - from->x()) / 2, 24.0, 120.0), 0);
  QPainterPath curve(*from);
  curve.cubicTo(*from + reach, *to - reach, *to - QPointF(6, 0));
  painter_.strokePath(curve, QPen(translucent(theme().base, 0.6), 3.2));
  painter_.strokePath(curve, QPen(theme().text, 1.3));
  painter_.setPen(Qt::NoPen);
  painter_.setBrush(theme().text);
  painter_.drawEllipse(*from, 2.5, 2.5);
  painter_.drawPolygon(QPolygonF({{0, 0}, {-8, -4}, {-8, 4}}).translated(*to));
}

}  // namespace ridgeline::gui
