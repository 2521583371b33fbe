// The time in view, and the views that came before it.
#pragma once

#include <QElapsedTimer>
#include <QObject>

#include "analyzer/store/tiles.h"

namespace ridgeline::gui {

class Navigation : public QObject {
  Q_OBJECT

 public:
  Navigation(TimeRange whole, TimeRange first_view) : whole_(whole), view_(whole) { show(first_view, false); }

  [[nodiscard]] TimeRange view() const { return view_; }
  [[nodiscard]] int64_t span_ns() const { return view_.to - view_.from; }

  // Each jump is a step of the history. So is each burst of gliding: panning and zooming.
  void jump_to(TimeRange view);
  void glide_to(TimeRange view);
  void pan(double spans);
  // `anchor`, from 0 to 1 across the view, stays in place.
  void zoom(double factor, double anchor);
  // With a margin on each side.
  void fit(TimeRange time);
  // Moves or widens the view no more than it must.
  void bring_into_view(TimeRange time);
  void fit_whole() { jump_to(whole_); }

  [[nodiscard]] bool can_go_back() const { return !earlier_.empty(); }
  [[nodiscard]] bool can_go_forward() const { return !later_.empty(); }
  void go_back() { step(earlier_, later_); }
  void go_forward() { step(later_, earlier_); }

 Q_SIGNALS:
  void moved();

 private:
  [[nodiscard]] int64_t allowed_span(double ns) const;
  bool show(TimeRange view, bool is_step);
  void step(std::vector<TimeRange>& from, std::vector<TimeRange>& to);

  TimeRange whole_;
  TimeRange view_;
  std::vector<TimeRange> earlier_;
  std::vector<TimeRange> later_;
  QElapsedTimer since_glide_;
};

}  // namespace ridgeline::gui
