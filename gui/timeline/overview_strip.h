// The whole run in one strip, with the time in view marked on it.
#pragma once

#include <QWidget>

#include "analyzer/timeline/frame.h"
#include "gui/state/view_state.h"

namespace ridgeline::gui {

class OverviewStrip : public QWidget {
 public:
  explicit OverviewStrip(ViewState& state);

  // Lines it up with the timeline below.
  void set_plot(int left, int width);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  struct Band {
    QString name;
    Activity activity;
  };
  struct Drag {
    double from_x;
    TimeRange view;
    bool moves_view;  // or else it marks out a new one
    bool has_moved = false;
  };

  // At least wide enough to see and to grab.
  [[nodiscard]] QRectF area_of(TimeRange time) const;
  [[nodiscard]] bool is_on_view(double x) const;

  ViewState& state_;
  int left_ = 0;
  Viewport whole_;
  std::vector<Band> bands_;
  std::optional<Drag> drag_;
};

}  // namespace ridgeline::gui
