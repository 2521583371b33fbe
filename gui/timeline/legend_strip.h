// Below the timeline: what its colours mean, and what the tables are about.
#pragma once

#include <QToolButton>

#include "gui/panes/legend.h"
#include "gui/timeline/timeline_view.h"

namespace ridgeline::gui {

class LegendStrip : public QWidget {
 public:
  explicit LegendStrip(const TimelineView& timeline);

 protected:
  void changeEvent(QEvent* event) override;

 private:
  void show_colours();
  void show_range();

  const TimelineView& timeline_;
  Legend* legend_ = new Legend;
  QToolButton* range_ = new QToolButton;
};

}  // namespace ridgeline::gui
