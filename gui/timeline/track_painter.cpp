#include "gui/timeline/track_painter.h"

#include <QRegularExpression>

#include "gui/state/text.h"
#include "gui/state/theme.h"
#include "gui/timeline/device_painter.h"

namespace ridgeline::gui {
namespace {

constexpr double kNarrowestLabelled = 26;
constexpr double kTextInset = 4;
constexpr double kHeightOfPath = 3;
// So that one short event in a pixel still shows.
constexpr float kLeastOpacity = 0.55F;
constexpr float kSparseCoverage = 0.1F;

// What many names share goes first: "aten::" or "autograd::engine::evaluate_function: ".
QString fitted(const QString& name, int width, const QFontMetrics& metrics) {
  static const QRegularExpression kScope(R"(^(\w+::)+(\w+: )?)");
  if (metrics.horizontalAdvance(name) <= width) return name;
  // Of "layers.3", the number says most.
  static const QRegularExpression kNumber(R"(^\w+\.(\d+)$)");
  if (const QString number = kNumber.match(name).captured(1);
      !number.isEmpty() && metrics.horizontalAdvance(number) <= width)
    return number;
  const QString text = metrics.elidedText(QString(name).remove(kScope), Qt::ElideRight, width);
  return text.size() > 2 || !text.endsWith(u'…') ? text : QString();
}

}  // namespace

const QStaticText& LabelCache::of(const std::string& name, double room, const QFont& font) {
  constexpr size_t kMostLabels = 5000;
  constexpr size_t kLongestName = 300;
  constexpr int kStep = 6;
  if (labels_.size() > kMostLabels) labels_.clear();
  const auto cut = [&](int width) -> const QStaticText& {
    const auto [entry, is_new] = labels_.try_emplace({name.substr(0, kLongestName), width});
    if (is_new) {
      entry->second.setTextFormat(Qt::PlainText);
      entry->second.setText(fitted(QString::fromStdString(entry->first.first), width, QFontMetrics(font)));
      entry->second.prepare({}, font);
    }
    return entry->second;
  };
  const QStaticText& whole = cut(QWIDGETSIZE_MAX);
  return whole.size().width() <= room ? whole : cut(static_cast<int>(room) / kStep * kStep);
}

void paint_bars(QPainter& painter, const std::vector<float>& values, const QRectF& area, const QColor& colour,
                float zero) {
  QImage image(static_cast<int>(values.size()), static_cast<int>(area.height()), QImage::Format_ARGB32_Premultiplied);
  const QRgb solid = qPremultiply(colour.rgba());
  const auto row_of = [&](float value) {
    return std::clamp(qRound((1 - value) * static_cast<float>(image.height())), 0, image.height() - 1);
  };
  const int zero_row = row_of(zero);
  image.fill(0);
  auto* pixels = reinterpret_cast<QRgb*>(image.bits());
  for (int x = 0; x < image.width(); ++x) {
    if (values[x] <= 0) continue;
    const auto [top, bottom] = std::minmax({row_of(values[x]), zero_row});
    for (int y = top; y <= bottom; ++y) pixels[y * image.width() + x] = solid;
  }
  painter.drawImage(area, image);
}

TrackPainter::TrackPainter(QPainter& painter, const ViewState& state, const Viewport& view, const Pictures& pictures,
                           LabelCache& labels)
    : painter_(painter),
      state_(state),
      tree_(state.document().outline().tree),
      view_(view),
      frame_(pictures.frame),
      marks_(pictures.marks),
      explanations_(pictures.explanations),
      labels_(labels),
      text_height_(painter.fontMetrics().height()) {
  for (const Look& look : frame_.looks) {
    const QColor& colour = colours_.emplace_back(colour_of(look));
    deep_colours_.push_back(colour.darker(theme().base.lightness() > colour.lightness() ? 125 : 100).rgb());
  }
}

QColor TrackPainter::colour_of(const Look& look) const {
  if (state_.highlight()) return look.is_highlighted ? theme().highlight : theme().dimmed;
  switch (look.paint) {
    case Look::Paint::communication: return gui::colour_of(Account::communication);
    case Look::Paint::copy: return gui::colour_of(Account::copy);
    case Look::Paint::waiting: return theme().dimmed;
    case Look::Paint::pass: return theme().bands[0];
    case Look::Paint::other_pass: return theme().bands[1];
    case Look::Paint::by_name: break;
  }
  if (state_.colouring() == Colouring::name) return colour_of_hue(look.hue);
  return look.bound ? gui::colour_of(*look.bound) : theme().dimmed;
}

QRectF TrackPainter::area_of_frame(double top, double height) const {
  const double left = view_.x_of(frame_.view.time.from);
  return {left, top, view_.x_of(frame_.view.time.to) - left, height};
}

QRectF TrackPainter::area_of(int64_t from_ns, int64_t to_ns, double top, double height) const {
  const double left = std::clamp<double>(view_.x_of(from_ns), -2, view_.width + 2);
  return {left, top, std::max(1.0, std::min<double>(view_.x_of(to_ns), view_.width + 2) - left), height};
}

void TrackPainter::paint(const TimelineRow& row, const RowLayout& layout) {
  if (row.content == TimelineRow::Content::activity) paint_activity(row);
  if (row.content == TimelineRow::Content::counter) paint_counter(row);
  if (row.content == TimelineRow::Content::model) paint_model(row, layout.levels_of(row.node));
  if (row.content == TimelineRow::Content::steps) paint_steps(row);
  const auto [first, past_last] = layout.visible_lanes(row);
  for (int position = first; position < past_last; ++position) {
    const Id lane = tree_.nodes[row.node].lanes[position];
    const double top = row.top_of_lane(position);
    const double height = row.lane_height > 4 ? row.lane_height - 1 : row.lane_height;
    if (const auto found = frame_.lanes.find(lane); found != frame_.lanes.end())
      paint_lane(found->second, lane, top, height);
    paint_marks(explanations_.critical_path, lane, top + height - kHeightOfPath, kHeightOfPath + 1);
  }
}

void TrackPainter::paint_lane(const LanePicture& picture, Id lane, double top, double height) {
  paint_columns(picture, top, height);
  const auto paint_boxes = [&](bool are_highlighted) {
    for (const LanePicture::Box& box : picture.boxes) {
      if (frame_.looks[box.look].is_highlighted == are_highlighted) paint_box(box, top, height);
    }
  };
  paint_boxes(false);
  paint_marks(marks_, lane, top, height);
  paint_boxes(true);
}

void TrackPainter::paint_model(const TimelineRow& row, std::span<const ModelLevel> levels) {
  const auto model = frame_.models.find(row.node);
  for (int position = 0; model != frame_.models.end() && position < std::ssize(levels); ++position) {
    if (const auto found = model->second.find(levels[position]); found != model->second.end())
      paint_lane(found->second, kUnknown, row.top_of_lane(position), row.lane_height - 1);
  }
}

void TrackPainter::paint_steps(const TimelineRow& row) {
  using enum StepBox::Tone;
  for (const StepBox& box : frame_.steps) {
    const QRectF area = area_of(box.time.from, box.time.to, row.top_of_lane(0), row.lane_height - 1);
    painter_.fillRect(area, box.tone == between ? theme().grid : theme().bands.at(box.tone == other_step ? 1 : 0));
    if (box.tone == warm_up) painter_.fillRect(area, QBrush(theme().base, Qt::BDiagPattern));
    painter_.fillRect(QRectF(area.right() - 1, area.top(), 1, area.height()), theme().base);
    const double room = area.right() - std::max(0.0, area.left()) - kTextInset;
    const auto fits = [&](const std::string& label) {
      return labels_.of(label, QWIDGETSIZE_MAX, painter_.font()).size().width() + 2 <= room;
    };
    if (const auto label = std::ranges::find_if(box.labels, fits); label != box.labels.end())
      paint_label(*label, area, box.tone == between ? theme().faint_text : theme().text);
  }
}

void TrackPainter::paint_columns(const LanePicture& picture, double top, double height) {
  if (picture.columns.empty()) return;
  QImage strip(static_cast<int>(picture.columns.size()), 1, QImage::Format_ARGB32_Premultiplied);
  std::ranges::transform(
      picture.columns, reinterpret_cast<QRgb*>(strip.bits()), [&](const LanePicture::Column& column) {
        if (column.coverage <= 0) return QRgb{0};
        const auto opacity = static_cast<QRgb>(255 * (kLeastOpacity + (1 - kLeastOpacity) * column.coverage));
        // The palest colours would vanish on white.
        const QRgb colour =
            column.coverage < kSparseCoverage ? deep_colours_[column.look] : colours_[column.look].rgb();
        return qPremultiply((colour & RGB_MASK) | opacity << 24);
      });
  painter_.drawImage(area_of_frame(top, height), strip);
}

void TrackPainter::paint_box(const LanePicture::Box& box, double top, double height) {
  const QColor& colour = colours_[box.look];
  const QRectF area = area_of(box.start, box.end, top, height);
  if (frame_.looks[box.look].is_mark) {
    const double x = area.left();
    painter_.save();
    painter_.setRenderHint(QPainter::Antialiasing);
    painter_.setPen(colour.darker(140));
    painter_.setBrush(colour);
    painter_.drawPolygon(
        QPolygonF({{x, top + 1}, {x + 4, top + height - 1}, {x, top + height - 4}, {x - 4, top + height - 1}}));
    painter_.restore();
    return;
  }
  painter_.fillRect(area, colour);
  // An edge rather than a gap, which would look like idle time.
  if (area.width() >= 4) painter_.fillRect(QRectF(area.right() - 1, top, 1, height), QColor(0, 0, 0, 60));
  if (area.width() < kNarrowestLabelled || height + 2 < text_height_) return;
  paint_label(frame_.looks[box.look].name, area, colour == theme().dimmed ? theme().faint_text : ink_on(colour));
}

void TrackPainter::paint_label(const std::string& text, QRectF area, const QColor& ink) {
  area.setLeft(std::max(0.0, area.left()));
  painter_.setPen(ink);
  painter_.drawStaticText(
      QPointF(std::round(area.left() + kTextInset), std::round(area.top() + (area.height() - text_height_) / 2)),
      labels_.of(text, area.width() - kTextInset - 2, painter_.font()));
}

void TrackPainter::paint_marks(const Marks& marks, Id lane, double top, double height) {
  const auto found = marks.find(lane);
  if (found == marks.end()) return;
  for (const TimeRange& mark : found->second) {
    if (mark.to >= view_.time.from && mark.from <= view_.time.to)
      painter_.fillRect(area_of(mark.from, mark.to, top, height), theme().highlight);
  }
}

void TrackPainter::paint_device(const TimelineRow& row, const Activity& activity) {
  const QRectF area = area_of_frame(row.top + 3, row.height - 4);
  const auto gaps = explanations_.gaps.find(row.node);
  if (gaps == explanations_.gaps.end()) return paint_device_use(painter_, activity, area);
  const auto causes_at = [&](int64_t time_ns) -> const GapPicture::Shares* {
    const double x = explanations_.view.x_of(time_ns);
    return x >= 0 && x < explanations_.view.width ? &gaps->second.causes[static_cast<size_t>(x)] : nullptr;
  };
  paint_device_use(painter_, activity, area, [&](int x) { return causes_at(frame_.view.time_at(x + 0.5)); });
  for (const GapPicture::Caption& caption : gaps->second.captions) {
    const QRectF gap = area_of(caption.time.from, caption.time.to, area.top(), area.height());
    const GapPicture::Shares* behind = causes_at(std::midpoint(caption.time.from, caption.time.to));
    if (gap.width() < kNarrowestLabelled || gap.right() < 0 || behind == nullptr) continue;
    paint_label(caption.text, gap,
                ink_on(gui::colour_of(static_cast<IdleCause>(std::ranges::max_element(*behind) - behind->begin()))));
  }
}

void TrackPainter::paint_activity(const TimelineRow& row) {
  const TrackNode& node = tree_.nodes[row.node];
  if (const auto found = frame_.activities.find(row.node); found != frame_.activities.end()) {
    node.devices > 0 ? paint_device(row, found->second)
                     : paint_bars(painter_, found->second.busy, area_of_frame(row.top + 3, row.height - 4),
                                  state_.highlight() ? theme().dimmed : theme().host);
  }
  if (!row.is_folded) return;
  for (const Id lane : node.lanes) {
    for (const Marks* marks : {&marks_, &explanations_.critical_path}) paint_marks(*marks, lane, row.bottom() - 6, 5);
  }
}

void TrackPainter::paint_counter(const TimelineRow& row) {
  const auto found = frame_.counters.find(row.node);
  if (found == frame_.counters.end()) return;
  const CounterPicture& picture = found->second;
  const double range = picture.most > picture.least ? picture.most - picture.least : 1;
  const auto heights = [&](double CounterPicture::Column::* value) {
    std::vector<float> shares;
    for (const auto& column : picture.columns)
      shares.push_back(column ? std::max(1e-4F, static_cast<float>((*column.*value - picture.least) / range)) : 0);
    return shares;
  };
  const QRectF area = area_of_frame(row.top + 3, row.height - 4);
  const auto zero = static_cast<float>(-picture.least / range);
  if (zero > 0)
    paint_bars(painter_, heights(&CounterPicture::Column::least), area, translucent(theme().accent, 0.16), zero);
  paint_bars(painter_, heights(&CounterPicture::Column::most), area, translucent(theme().accent, 0.16), zero);
  paint_bars(painter_, heights(&CounterPicture::Column::mean), area, translucent(theme().accent, 0.34), zero);
  const TrackNode& node = tree_.nodes[row.node];
  const QString scale =
      shown(picture.least == picture.most
                ? "always 0"
                : (picture.least < 0 ? node.in_words(picture.least) + " to " : "up to ") + node.in_words(picture.most));
  const QRectF label(2, row.top + 2, painter_.fontMetrics().horizontalAdvance(scale) + 6, text_height_);
  painter_.fillRect(label, translucent(theme().base, 0.75));
  painter_.setPen(theme().faint_text);
  painter_.drawText(label, Qt::AlignCenter, scale);
}

}  // namespace ridgeline::gui
