// One open trace: its timeline above, its panes and details below.
#pragma once

#include <QSplitter>
#include <QStackedWidget>

#include "gui/panes/details_view.h"
#include "gui/panes/durations_view.h"
#include "gui/panes/report_pane.h"
#include "gui/timeline/timeline_bar.h"
#include "gui/timeline/timeline_view.h"
#include "gui/window/pane_tabs.h"

namespace ridgeline::gui {

class TraceView : public QWidget {
  Q_OBJECT

 public:
  TraceView(OpenTrace trace, Declarations declared);
  ~TraceView() override;

  Document& document() { return document_; }
  ViewState& state() { return state_; }
  [[nodiscard]] TimelineView& timeline() const { return *timeline_; }
  [[nodiscard]] TimelineBar& bar() const { return *bar_; }
  [[nodiscard]] ReportPane& pane() const { return *static_cast<ReportPane*>(panes_->currentWidget()); }

  // "timeline" hides the others.
  void show_pane(const QString& name);
  [[nodiscard]] bool shows_panes() const { return rows_->sizes()[1] > 0; }
  // Those of the row that the context menu was last opened on, or else of the selected event's.
  void list_events_of_row();
  [[nodiscard]] bool has_row_to_list() const { return row_to_list() != nullptr; }
  void save_layout() const;

 Q_SIGNALS:
  void csv_wanted();
  void baseline_wanted();
  void menu_wanted(const QPoint& on_screen);

 private:
  QWidget* make_timeline();
  QWidget* make_panes();
  [[nodiscard]] const TrackNode* row_to_list() const;
  void fold_what_is_empty();
  void restore_layout();
  void give_panes(double share);

  Document document_;
  ViewState state_{document_};
  TimelineBar* bar_ = new TimelineBar(state_);
  TimelineView* timeline_ = new TimelineView(state_);
  PaneTabs* tabs_ = new PaneTabs;
  QStackedWidget* panes_ = new QStackedWidget;
  DurationsView* durations_ = new DurationsView(state_);
  DetailsView* details_ = new DetailsView(state_);
  int64_t row_of_menu_ = kUnknown;
  QSplitter* rows_ = new QSplitter(Qt::Vertical);
  QSplitter* columns_ = new QSplitter;
  bool is_split_by_hand_ = false;
};

}  // namespace ridgeline::gui
