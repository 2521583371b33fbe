// Opens a trace in the real window, zooms and pans it, and prints the milliseconds that each frame took, from the input
// to the end of its painting. The first two lines are for the opening: of the timeline, and of the summary too.
// Usage: drive_viewer TRACE
#include <QApplication>
#include <QWheelEvent>
#include <cstdio>

#include "gui/state/theme.h"
#include "gui/window/main_window.h"

namespace ridgeline::gui {
namespace {

constexpr int kDives = 12;
constexpr int kPansAtEachDepth = 3;
constexpr int64_t kDeepestViewNs = 20'000;

void print_since(const QElapsedTimer& timer) { std::printf("%.3f\n", static_cast<double>(timer.nsecsElapsed()) / 1e6); }

void turn_wheel(TimelineView& timeline, double anchor, QPoint angle) {
  const QPointF point(timeline.names_width() + anchor * timeline.viewport().width, 100);
  QWheelEvent event(point, point, {}, angle, Qt::NoButton, Qt::NoModifier, Qt::NoScrollPhase, false);
  QEventLoop painting;
  QObject::connect(&timeline, &TimelineView::painted, &painting, &QEventLoop::quit);
  const TimeRange before = timeline.viewport().time;
  QElapsedTimer timer;
  timer.start();
  QApplication::sendEvent(&timeline, &event);
  if (timeline.viewport().time.from == before.from && timeline.viewport().time.to == before.to) return;
  painting.exec();
  print_since(timer);
}

void wait_for(const MainWindow& window) {
  while (window.is_busy()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

// From the whole run down to single launches and out again, each time somewhere else.
// It rests now and then, so that the gaps are explained and their memory counts.
void dive(MainWindow& window, double anchor) {
  TimelineView& timeline = window.view()->timeline();
  int notches = 0;
  for (; timeline.state().navigation().span_ns() > kDeepestViewNs; ++notches) {
    turn_wheel(timeline, anchor, {0, 120});
    for (int pan = 0; notches % 4 == 3 && pan < kPansAtEachDepth; ++pan)
      turn_wheel(timeline, anchor, {anchor < 0.5 ? -360 : 360, 0});
    if (notches % 4 == 1) wait_for(window);
  }
  while (notches-- >= 0) turn_wheel(timeline, 1 - anchor, {0, -120});
}

}  // namespace
}  // namespace ridgeline::gui

int main(int argc, char** argv) {
  using namespace ridgeline::gui;
  QElapsedTimer timer;
  timer.start();
  const QApplication application(argc, argv);
  if (argc != 2) return 2;
  apply_theme(ThemeChoice::light);
  MainWindow window;
  window.resize(1920, 1080);
  window.open(argv[1]);
  window.show();
  const auto lacks_timeline = [&] {
    return window.view() == nullptr || window.view()->timeline().explanations().gaps.empty();
  };
  while (window.is_busy() && lacks_timeline()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
  if (window.view() == nullptr) return 2;
  window.repaint();
  print_since(timer);
  wait_for(window);
  window.repaint();
  print_since(timer);
  for (int i = 0; i < kDives; ++i) {
    window.view()->state().navigation().fit_whole();
    wait_for(window);
    dive(window, (i + 0.5) / kDives);
  }
}
