// What the mouse and the keys do in the timeline.
#pragma once

#include <QKeyEvent>
#include <QMouseEvent>

#include "gui/timeline/timeline_view.h"

namespace ridgeline::gui {

class TimelineInput : public QObject {
 public:
  // The view owns it.
  explicit TimelineInput(TimelineView* view);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  enum class Click { select, fit, compare };
  struct Drag {
    enum class Action { pan, measure, resize_names, click_name };
    Action action;
    QPointF from;
    int64_t from_ns;
    int scroll;
    bool has_moved = false;
  };

  [[nodiscard]] int64_t time_at(const QPointF& point) const;
  [[nodiscard]] TimeRange measured_to(const QPointF& point) const;
  [[nodiscard]] Drag::Action action_for(const QMouseEvent& event) const;
  void press(const QMouseEvent& event);
  void move(const QMouseEvent& event);
  void release(const QMouseEvent& event);
  void click_name(const QPointF& point);
  void pick(const QPointF& point, Click click);
  void ask_for_menu(const QPointF& point);
  void turn_wheel(const QWheelEvent& event);
  void show_tooltip(const QPointF& point);
  bool press_key(const QKeyEvent& event);

  TimelineView& view_;
  ViewState& state_;
  std::optional<Drag> drag_;
};

}  // namespace ridgeline::gui
