// W, A, S and D zoom and pan the timeline, wherever the focus is, unless the user is typing.
#pragma once

#include <QElapsedTimer>
#include <QKeyEvent>

#include "gui/timeline/timeline_view.h"

namespace ridgeline::gui {

class FlightKeys : public QObject {
 public:
  // The view owns it.
  explicit FlightKeys(TimelineView* view);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  bool press(const QWidget& target, const QKeyEvent& event);
  void fly(double seconds);

  TimelineView& view_;
  std::set<int> held_keys_;
  QTimer flight_;
  QElapsedTimer since_flown_;
};

}  // namespace ridgeline::gui
