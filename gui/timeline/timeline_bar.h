// The controls above the timeline: history, search and colours.
#pragma once

#include <QLabel>
#include <QLineEdit>

#include "gui/state/view_state.h"

namespace ridgeline::gui {

class TimelineBar : public QWidget {
 public:
  explicit TimelineBar(ViewState& state);

  void begin_search();
  void set_search(const QString& text);

 private:
  void highlight_text();
  void show_highlight();

  ViewState& state_;
  QLineEdit* search_ = new QLineEdit;
  QLabel* matches_;
};

}  // namespace ridgeline::gui
