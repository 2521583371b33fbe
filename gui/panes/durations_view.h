// The events of a row, of a table or of the timeline: their durations, and a list from the longest.
#pragma once

#include <QTreeWidget>

#include "gui/panes/histogram_view.h"
#include "gui/state/view_state.h"

namespace ridgeline::gui {

class DurationsView : public QWidget {
  Q_OBJECT

 public:
  explicit DurationsView(ViewState& state);

  // Null empties it.
  void show_events(const std::shared_ptr<const Wanted>& wanted, const QString& title);
  [[nodiscard]] bool is_empty() const { return wanted_ == nullptr; }

 Q_SIGNALS:
  void filled_or_emptied();

 private:
  void read();
  void list(const LongestEvents& longest);

  ViewState& state_;
  HistogramView* histogram_ = new HistogramView;
  QTreeWidget* list_ = new QTreeWidget;
  std::shared_ptr<const Wanted> wanted_;
  QString title_;
  std::vector<EventRef> events_;
};

}  // namespace ridgeline::gui
