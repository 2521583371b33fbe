#include "gui/timeline/timeline_input.h"

#include <QApplication>
#include <QLineEdit>
#include <QToolTip>

#include "analyzer/timeline/glances.h"
#include "gui/state/text.h"
#include "gui/timeline/timeline_painter.h"

namespace ridgeline::gui {
namespace {

constexpr double kWheelUnitsPerNotch = 120;
constexpr double kZoomPerNotch = 1.35;
constexpr double kViewsPerNotch = 0.1;

}  // namespace

TimelineInput::TimelineInput(TimelineView* view) : QObject(view), view_(*view), state_(view->state()) {
  view->setMouseTracking(true);
  view->setFocusPolicy(Qt::StrongFocus);
  view->installEventFilter(this);
}

bool TimelineInput::eventFilter(QObject* /*watched*/, QEvent* event) {
  switch (event->type()) {
    case QEvent::MouseButtonPress: press(*static_cast<QMouseEvent*>(event)); return true;
    case QEvent::MouseMove: move(*static_cast<QMouseEvent*>(event)); return true;
    case QEvent::MouseButtonRelease: release(*static_cast<QMouseEvent*>(event)); return true;
    case QEvent::MouseButtonDblClick: {
      const auto& click = *static_cast<QMouseEvent*>(event);
      click.button() == Qt::LeftButton&& action_for(click) == Drag::Action::pan ? pick(click.position(), Click::fit)
                                                                                : press(click);
      return true;
    }
    case QEvent::Wheel: turn_wheel(*static_cast<QWheelEvent*>(event)); return true;
    case QEvent::ToolTip: show_tooltip(static_cast<QHelpEvent*>(event)->pos()); return true;
    case QEvent::KeyPress: return press_key(*static_cast<QKeyEvent*>(event));
    case QEvent::ContextMenu:
      // The right button asks for it when it is released, since it also measures.
      if (const auto& wish = *static_cast<QContextMenuEvent*>(event); wish.reason() == QContextMenuEvent::Keyboard)
        Q_EMIT view_.menu_wanted(wish.globalPos(), kUnknown);
      return true;
    case QEvent::Enter:
      // So that the keys work where the pointer is, unless the user is typing.
      if (qobject_cast<QLineEdit*>(QApplication::focusWidget()) == nullptr) view_.setFocus();
      return false;
    case QEvent::Leave:
      view_.set_pointer(std::nullopt);
      view_.set_hovered_row(std::nullopt);
      return false;
    default: return false;
  }
}

int64_t TimelineInput::time_at(const QPointF& point) const {
  return view_.viewport().time_at(point.x() - view_.names_width());
}

TimeRange TimelineInput::measured_to(const QPointF& point) const {
  const TimeRange view = state_.navigation().view();
  const int64_t time_ns = std::clamp(time_at(point), view.from, view.to);
  return {std::min(drag_->from_ns, time_ns), std::max(drag_->from_ns, time_ns)};
}

TimelineInput::Drag::Action TimelineInput::action_for(const QMouseEvent& event) const {
  const double x = event.position().x() - view_.names_width();
  if (x < -kReachPixels) return Drag::Action::click_name;
  if (x < 0) return Drag::Action::resize_names;
  const bool measures = event.button() == Qt::RightButton || event.modifiers().testFlag(Qt::ShiftModifier) ||
                        event.position().y() < view_.ruler_height();
  return measures ? Drag::Action::measure : Drag::Action::pan;
}

void TimelineInput::press(const QMouseEvent& event) {
  if (event.button() == Qt::BackButton) return state_.navigation().go_back();
  if (event.button() == Qt::ForwardButton) return state_.navigation().go_forward();
  if (!drag_) drag_ = {action_for(event), event.position(), time_at(event.position()), view_.scroll_bar().value()};
}

void TimelineInput::move(const QMouseEvent& event) {
  const QPointF point = event.position();
  view_.set_pointer(point);
  state_.document().worker(Purpose::tooltip).cancel();
  if (!drag_) {
    const Drag::Action action = action_for(event);
    view_.setCursor(action == Drag::Action::resize_names ? Qt::SplitHCursor
                    : action == Drag::Action::measure    ? Qt::IBeamCursor
                                                         : Qt::ArrowCursor);
    view_.set_hovered_row(action == Drag::Action::click_name ? view_.rows().row_at(point.y()) : std::nullopt);
    if (QToolTip::isVisible()) show_tooltip(point);
    return;
  }
  drag_->has_moved = drag_->has_moved || (point - drag_->from).manhattanLength() > kReachPixels;
  if (!drag_->has_moved) return;
  if (drag_->action == Drag::Action::resize_names) return view_.set_names_width(static_cast<int>(point.x()));
  if (drag_->action == Drag::Action::measure) return view_.set_draft_range(measured_to(point));
  view_.setCursor(Qt::ClosedHandCursor);
  view_.scroll_bar().setValue(drag_->scroll + static_cast<int>(drag_->from.y() - point.y()));
  if (drag_->action != Drag::Action::pan) return;
  const TimeRange view = state_.navigation().view();
  const int64_t shift = drag_->from_ns - time_at(point);
  state_.navigation().glide_to({view.from + shift, view.to + shift});
}

void TimelineInput::release(const QMouseEvent& event) {
  if (!drag_ || event.buttons() != Qt::NoButton) return;
  if (!drag_->has_moved && event.button() == Qt::RightButton) {
    drag_.reset();
    return ask_for_menu(event.position());
  }
  if (drag_->action == Drag::Action::measure) {
    const TimeRange range = measured_to(event.position());
    state_.set_range(drag_->has_moved && range.from < range.to ? std::optional(range) : std::nullopt);
    view_.set_draft_range(std::nullopt);
  }
  if (!drag_->has_moved && drag_->action == Drag::Action::pan)
    pick(drag_->from, event.modifiers().testFlag(Qt::ControlModifier) ? Click::compare : Click::select);
  if (!drag_->has_moved && drag_->action == Drag::Action::click_name) click_name(drag_->from);
  drag_.reset();
  view_.unsetCursor();
}

void TimelineInput::click_name(const QPointF& point) {
  const std::optional<TimelineRow> row = view_.rows().row_at(point.y());
  if (!row) return;
  const bool is_on_pin = point.x() > view_.names_width() - kPinWidth;
  view_.change_rows([&](RowLayout& rows) { is_on_pin ? rows.toggle_pin(row->node) : rows.toggle_fold(row->node); });
}

void TimelineInput::pick(const QPointF& point, Click click) {
  const std::optional<Spot> spot = view_.spot_at(point);
  if (!spot) return state_.select(std::nullopt);
  state_.document().ask(
      Purpose::find, [spot](Timeline& timeline) { return picked_at(timeline, *spot); },
      [this, click](const std::optional<Picked>& picked) {
        const Step* step = picked ? std::get_if<Step>(&*picked) : nullptr;
        step != nullptr&& click == Click::compare ? state_.compare_with(*step) : state_.select(picked);
        if (picked && click == Click::fit) state_.navigation().fit(time_of(*picked));
      });
}

void TimelineInput::ask_for_menu(const QPointF& point) {
  const std::optional<TimelineRow> row = view_.rows().row_at(point.y());
  if (row && point.x() >= view_.names_width()) pick(point, Click::select);
  Q_EMIT view_.menu_wanted(view_.mapToGlobal(point).toPoint(), row ? row->node : kUnknown);
}

void TimelineInput::turn_wheel(const QWheelEvent& event) {
  view_.set_pointer(event.position());
  const QPointF notches = QPointF(event.angleDelta()) / kWheelUnitsPerNotch;
  if (std::abs(notches.x()) > std::abs(notches.y())) return state_.navigation().pan(-notches.x() * kViewsPerNotch);
  if (event.position().x() >= view_.names_width() && !event.modifiers().testFlag(Qt::ShiftModifier))
    return state_.navigation().zoom(std::pow(kZoomPerNotch, notches.y()), view_.anchor());
  QScrollBar& bar = view_.scroll_bar();
  bar.setValue(bar.value() -
               static_cast<int>(std::lround(notches.y() * QApplication::wheelScrollLines() * bar.singleStep())));
}

void TimelineInput::show_tooltip(const QPointF& point) {
  const auto show = [this, place = view_.mapToGlobal(point).toPoint()](const std::vector<std::string>& lines) {
    QStringList shown_lines;
    for (const std::string& line : lines) shown_lines.push_back(shown(line));
    QToolTip::showText(place, lines.empty() ? QString() : as_tooltip(shown_lines.join('\n')), &view_);
  };
  const std::optional<TimelineRow> row = view_.rows().row_at(point.y());
  if (!row || drag_) return show({});
  const TrackTree& tree = state_.document().outline().tree;
  const TrackNode& node = tree.nodes[row->node];
  if (point.x() < view_.names_width()) {
    const bool is_on_pin = point.x() > view_.names_width() - kPinWidth;
    return show({!is_on_pin                          ? tree.path_of(row->node)
                 : view_.rows().is_pinned(row->node) ? "Unpin"
                                                     : "Pin to the top"});
  }
  if (row->content == TimelineRow::Content::heading) return show({});
  if (row->content == TimelineRow::Content::activity && !known(node.device))
    return show({node.devices > 0 ? "Height: the share of time that is busy" : "Height: how deeply events nest"});
  state_.document().ask(
      Purpose::tooltip, [spot = view_.spot_at(point)](Timeline& timeline) { return glance_at(timeline, *spot); }, show);
}

bool TimelineInput::press_key(const QKeyEvent& event) {
  if ((event.modifiers() & (Qt::ControlModifier | Qt::AltModifier | Qt::MetaModifier)) != 0) return false;
  switch (event.key()) {
    case Qt::Key_Left:
    case Qt::Key_Right: {
      const bool is_right = event.key() == Qt::Key_Right;
      state_.selected() ? state_.go_along_lane(is_right ? Order::forward : Order::backward)
                        : state_.navigation().pan(is_right ? kViewsPerNotch : -kViewsPerNotch);
      return true;
    }
    case Qt::Key_Up: view_.scroll_bar().triggerAction(QScrollBar::SliderSingleStepSub); return true;
    case Qt::Key_Down: view_.scroll_bar().triggerAction(QScrollBar::SliderSingleStepAdd); return true;
    case Qt::Key_PageUp: view_.scroll_bar().triggerAction(QScrollBar::SliderPageStepSub); return true;
    case Qt::Key_PageDown: view_.scroll_bar().triggerAction(QScrollBar::SliderPageStepAdd); return true;
    default: return false;
  }
}

}  // namespace ridgeline::gui
