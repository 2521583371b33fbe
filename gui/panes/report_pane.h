// One report: its table, what goes beside it, and their tie to the timeline.
#pragma once

#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QSplitter>
#include <QToolButton>

#include "analyzer/reports/charts/step_figure.h"
#include "gui/panes/flame_graph.h"
#include "gui/panes/option_controls.h"
#include "gui/panes/report_table.h"
#include "gui/panes/roofline_plot.h"
#include "gui/panes/step_bars.h"
#include "gui/state/view_state.h"

namespace ridgeline::gui {

class ReportPane : public QWidget {
  Q_OBJECT

 public:
  ReportPane(const ReportKind& kind, ViewState& state);

  [[nodiscard]] ReportTable& table() const { return *table_; }
  [[nodiscard]] bool is_stale() const { return is_stale_; }
  // The rows that pass the filter, in the order shown, with the columns of `prof-analyze --format csv`.
  void save_csv(const fs::path& file);

 Q_SIGNALS:
  // The user has chosen a row that stands for these events, or null.
  void row_chosen(const std::shared_ptr<const Wanted>& events, const QString& title);
  void csv_wanted();
  void baseline_wanted();

 protected:
  void showEvent(QShowEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  QLayout* make_controls();
  void mark_stale();
  [[nodiscard]] ReportRequest request() const;
  void refresh();
  void show_report(Report report);
  void show_figure(const StepFigure& figure);
  void show_figure(const RooflineFigure& figure);
  void show_figure(const ModuleFigure& figure);
  void show_words(const Report& report, bool are_beside_table);
  void fit_width();
  // Null removes it.
  void set_lead(QWidget* lead, double share);
  void show_count();
  void highlight(const std::shared_ptr<const Members>& members);
  void choose(const std::shared_ptr<const Members>& members);
  void follow_timeline();
  void point_figure();

  const ReportKind& kind_;
  ViewState& state_;
  OptionControls* options_ = nullptr;
  QLineEdit* filter_ = new QLineEdit;
  QLabel* headline_;
  QToolButton* table_button_ = nullptr;
  std::vector<QWidget*> spare_buttons_;  // the menus have these too
  int width_for_table_ = 0;              // beside the words
  std::optional<bool> wants_table_;      // the width decides until the user does
  QLabel* count_;
  QLabel* first_note_;
  QPlainTextEdit* notes_ = new QPlainTextEdit;
  QWidget* notes_button_ = nullptr;
  QSplitter* body_ = new QSplitter;
  ReportTable* table_ = new ReportTable;
  RooflinePlot* plot_ = nullptr;
  StepBars* bars_ = nullptr;
  FlameGraph* flames_ = nullptr;
  std::shared_ptr<const Wanted> own_highlight_;
  bool is_stale_ = true;
  int64_t changes_ = 0;  // of what it should show
};

}  // namespace ridgeline::gui
