#include "gui/timeline/flight_keys.h"

#include <QApplication>

namespace ridgeline::gui {
namespace {

constexpr double kZoomPerSecond = 30;
constexpr double kViewsPerSecond = 1.2;
constexpr double kSecondsPerTap = 0.06;
constexpr int kFlightStepMs = 16;
constexpr std::array kFlightKeys{Qt::Key_W, Qt::Key_A, Qt::Key_S, Qt::Key_D};

}  // namespace

FlightKeys::FlightKeys(TimelineView* view) : QObject(view), view_(*view) {
  qApp->installEventFilter(this);
  flight_.setTimerType(Qt::PreciseTimer);
  connect(&flight_, &QTimer::timeout, this, [this] {
    if (held_keys_.empty()) return flight_.stop();
    fly(std::min(0.1, static_cast<double>(since_flown_.restart()) / 1000));
  });
}

bool FlightKeys::eventFilter(QObject* watched, QEvent* event) {
  switch (event->type()) {
    case QEvent::KeyPress:
      return watched->isWidgetType() && press(*static_cast<QWidget*>(watched), *static_cast<QKeyEvent*>(event));
    case QEvent::KeyRelease:
      if (const auto& key = *static_cast<QKeyEvent*>(event); !key.isAutoRepeat()) held_keys_.erase(key.key());
      return false;
    case QEvent::WindowDeactivate: held_keys_.clear(); return false;
    default: return false;
  }
}

bool FlightKeys::press(const QWidget& target, const QKeyEvent& event) {
  if (std::ranges::count(kFlightKeys, event.key()) == 0 || target.window() != view_.window() ||
      target.inherits("QLineEdit") || target.inherits("QMenuBar") ||
      (event.modifiers() & (Qt::ControlModifier | Qt::AltModifier | Qt::MetaModifier)) != 0)
    return false;
  if (!held_keys_.insert(event.key()).second) return true;
  fly(kSecondsPerTap);
  since_flown_.start();
  flight_.start(kFlightStepMs);
  return true;
}

void FlightKeys::fly(double seconds) {
  const auto axis = [&](int more, int less) {
    return static_cast<double>(held_keys_.count(more)) - static_cast<double>(held_keys_.count(less));
  };
  if (const double inward = axis(Qt::Key_W, Qt::Key_S); inward != 0)
    view_.state().navigation().zoom(std::pow(kZoomPerSecond, inward * seconds), view_.anchor());
  if (const double onward = axis(Qt::Key_D, Qt::Key_A); onward != 0)
    view_.state().navigation().pan(onward * seconds * kViewsPerSecond);
}

}  // namespace ridgeline::gui
