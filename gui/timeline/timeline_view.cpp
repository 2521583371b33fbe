#include "gui/timeline/timeline_view.h"

#include "gui/timeline/timeline_painter.h"

namespace ridgeline::gui {
namespace {

constexpr int kPatienceMs = 25;
constexpr int kRestMs = 40;
constexpr int kNarrowestNames = 80;
constexpr int kNarrowestPlot = 100;

}  // namespace

TimelineView::TimelineView(ViewState& state)
    : state_(state),
      rows_(state.document().outline().tree, fontMetrics().height() + 3),
      scroll_bar_(new QScrollBar(Qt::Vertical, this)),
      names_width_(fontMetrics().horizontalAdvance("GPU 0: NVIDIA H100 80GB HBM3") + 60) {
  setAttribute(Qt::WA_OpaquePaintEvent);
  setAccessibleName("Timeline");
  setMinimumSize(kNarrowestNames + 2 * kNarrowestPlot, 4 * ruler_height());
  scroll_bar_->setSingleStep(fontMetrics().height() + 3);
  patience_.setSingleShot(true);
  rest_.setSingleShot(true);
  connect(&rest_, &QTimer::timeout, this, &TimelineView::ask_for_explanations);
  const auto repaint_soon = [this] { update(); };
  connect(&patience_, &QTimer::timeout, this, repaint_soon);
  for (const auto signal : {&ViewState::range_changed, &ViewState::selection_changed, &ViewState::details_changed})
    connect(&state, signal, this, repaint_soon);
  connect(scroll_bar_, &QScrollBar::valueChanged, this, &TimelineView::arrange);
  connect(&state.navigation(), &Navigation::moved, this, &TimelineView::ask_for_frame);
  connect(&state, &ViewState::colours_changed, this, &TimelineView::ask_for_frame);
  connect(&state, &ViewState::critical_path_toggled, this, &TimelineView::ask_for_explanations);
  connect(&state, &ViewState::lane_wanted, this, &TimelineView::scroll_to);
  connect(&state, &ViewState::highlight_changed, this, [this] {
    pictures_.marks.clear();
    is_highlight_new_ = true;
    ask_for_frame();
  });
}

Viewport TimelineView::viewport() const {
  return {state_.navigation().view(), std::max(1, width() - names_width_ - scroll_bar_->sizeHint().width())};
}

std::optional<Spot> TimelineView::spot_at(const QPointF& point) const {
  const std::optional<TimelineRow> row = rows_.row_at(point.y());
  if (!row) return std::nullopt;
  Spot spot{.node = row->node,
            .lane = rows_.lane_at(point.y()).value_or(kUnknown),
            .level = rows_.level_at(point.y()).value_or(ModelLevel{}),
            .time_ns = viewport().time_at(point.x() - names_width_),
            .view = viewport()};
  const auto activity = frame().activities.find(row->node);
  const double x = frame().view.x_of(spot.time_ns);
  if (activity != frame().activities.end() && x >= 0 && x < frame().view.width)
    spot.is_on_idle = activity->second.busy[static_cast<size_t>(x)] < (row->bottom() - 0.5 - point.y()) / row->height;
  return spot;
}

double TimelineView::anchor() const {
  const double share = pointer_ ? (pointer_->x() - names_width_) / viewport().width : -1;
  return share >= 0 && share <= 1 ? share : 0.5;
}

void TimelineView::set_names_width(int width) {
  names_width_ =
      std::max(kNarrowestNames, std::min(width, this->width() - kNarrowestPlot - scroll_bar_->sizeHint().width()));
  Q_EMIT plot_moved(names_width_, viewport().width);
  arrange();
}

void TimelineView::change_rows(const std::function<void(RowLayout&)>& change) {
  change(rows_);
  hovered_.reset();
  arrange();
}

void TimelineView::set_hovered_row(const std::optional<TimelineRow>& row) {
  if (row.value_or(TimelineRow{}).top == hovered_.value_or(TimelineRow{}).top) return;
  hovered_ = row;
  update();
}

void TimelineView::set_draft_range(const std::optional<TimeRange>& range) {
  draft_range_ = range;
  update();
}

void TimelineView::resizeEvent(QResizeEvent* /*event*/) {
  const int bar_width = scroll_bar_->sizeHint().width();
  scroll_bar_->setGeometry(width() - bar_width, ruler_height(), bar_width, height() - ruler_height());
  set_names_width(names_width_);
}

void TimelineView::arrange() {
  rows_.arrange(ruler_height(), height(), scroll_bar_->value());
  const int room = height() - rows_.scrolling_top();
  scroll_bar_->setPageStep(room);
  scroll_bar_->setMaximum(std::max(0, rows_.scrolling_height() - room));
  ask_for_frame();
}

void TimelineView::scroll_to(Id lane) {
  change_rows([&](RowLayout& rows) { rows.unfold_to(lane); });
  const std::optional<RowLayout::Band> band = rows_.band_of(lane);
  if (!band || band->is_pinned || (band->top >= rows_.scrolling_top() && band->top + band->height <= height())) return;
  scroll_bar_->setValue(scroll_bar_->value() + static_cast<int>(band->top) - (rows_.scrolling_top() + height()) / 2);
}

void TimelineView::ask_for_frame() {
  if (!patience_.isActive()) patience_.start(kPatienceMs);
  // Interrupting a frame for each step of a held key could mean that none ever arrives.
  is_frame_due_ = state_.document().worker(Purpose::frame).is_busy();
  if (is_frame_due_) return;
  FrameRequest request{.view = viewport(), .highlight = state_.highlight()};
  if (state_.colouring() == Colouring::bound) request.roofline = state_.roofline();
  std::set<Id> marked;
  for (const TimelineRow& row : rows_.visible()) {
    const std::vector<Id>& lanes = state_.document().outline().tree.nodes[row.node].lanes;
    const auto [first, past_last] = rows_.visible_lanes(row);
    if (first < past_last) request.lanes.insert(request.lanes.end(), lanes.begin() + first, lanes.begin() + past_last);
    if (row.content == TimelineRow::Content::counter) request.counters.push_back(row.node);
    if (row.content == TimelineRow::Content::model) request.models.push_back(row.node);
    if (row.content == TimelineRow::Content::steps) request.has_steps = true;
    if (row.content != TimelineRow::Content::activity) continue;
    request.activities.push_back(row.node);
    if (state_.highlight() && row.is_folded) marked.insert(lanes.begin(), lanes.end());
  }
  marked.insert(request.lanes.begin(), request.lanes.end());
  state_.document().ask(
      Purpose::frame, [request](Timeline& timeline) { return frame_of(timeline, request); },
      [this](Frame frame) { show_frame(std::move(frame)); });
  ask_for_marks({marked.begin(), marked.end()});
}

void TimelineView::show_frame(Frame frame) {
  pictures_.frame = std::move(frame);
  patience_.stop();
  update();
  bool has_grown = false;
  for (const auto& [node, levels] : pictures_.frame.models) {
    for (const auto& [level, picture] : levels) has_grown = rows_.add_level(node, level) || has_grown;
  }
  if (has_grown) return arrange();
  if (is_frame_due_) return ask_for_frame();
  state_.document().worker(Purpose::explanations).expect_job();
  rest_.start(kRestMs);
}

void TimelineView::ask_for_explanations() {
  std::vector<int64_t> devices;
  for (const auto& [node, activity] : frame().activities) {
    if (known(state_.document().outline().tree.nodes[node].device)) devices.push_back(node);
  }
  // Its streams may be in view while the device's own row is not.
  for (const auto& [lane, picture] : frame().lanes) {
    const Outline& outline = state_.document().outline();
    if (outline.header.track_of(lane).kind != TrackKind::stream) continue;
    if (const int64_t node = &outline.tree.device_of(lane) - outline.tree.nodes.data();
        std::ranges::count(devices, node) == 0)
      devices.push_back(node);
  }
  state_.document().ask(
      Purpose::explanations,
      [devices, view = frame().view,
       path = state_.shows_critical_path() ? CriticalPath::wanted : CriticalPath::unwanted](Timeline& timeline) {
        return explanations_of(timeline, devices, view, path);
      },
      [this](Explanations explanations) {
        pictures_.explanations = std::move(explanations);
        update();
        Q_EMIT explained();
      });
}

// Apart from the frame, because finding every short event can take much longer.
void TimelineView::ask_for_marks(std::vector<Id> lanes) {
  if (!state_.highlight()) return state_.document().worker(Purpose::marks).cancel();
  state_.document().ask(
      Purpose::marks,
      [wanted = state_.highlight(), lanes = std::move(lanes), view = viewport()](Timeline& timeline) {
        return marks_of(timeline, *wanted, lanes, view);
      },
      [this](Marks marks) {
        pictures_.marks = std::move(marks);
        if (std::exchange(is_highlight_new_, false) && pictures_.marks.empty()) state_.show_lane_of_match();
        update();
      });
}

void TimelineView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const PaintInputs inputs{state_,
                           rows_,
                           viewport(),
                           names_width_,
                           ruler_height(),
                           size(),
                           draft_range_ ? draft_range_ : state_.range(),
                           hovered_,
                           explanations().waits};
  TimelinePainter surroundings(painter, inputs);
  surroundings.paint_background();
  // Stretched much further, a frame tells nothing and overflows Qt's coordinates.
  constexpr double kMostStretch = 16;
  const double frame_left = inputs.view.x_of(frame().view.time.from) / inputs.view.width;
  const double frame_right = inputs.view.x_of(frame().view.time.to) / inputs.view.width;
  const bool has_frame = std::max(std::abs(frame_left), std::abs(frame_right)) < kMostStretch;
  surroundings.paint_unread(0, has_frame ? frame_left : 1);
  if (has_frame) {
    surroundings.paint_unread(frame_right, 1);
    painter.translate(names_width_, 0);
    TrackPainter tracks(painter, state_, inputs.view, pictures_, labels_);
    for (const TimelineRow& row : rows_.visible()) {
      const QRect room = surroundings.room_of(row);
      painter.setClipRect(0, room.top(), inputs.view.width, room.height() + 1);
      tracks.paint(row, rows_);
    }
    painter.resetTransform();
  }
  surroundings.paint_foreground();
  if (!state_.document().worker(Purpose::frame).is_busy()) Q_EMIT painted();
}

}  // namespace ridgeline::gui
