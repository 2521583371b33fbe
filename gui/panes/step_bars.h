// A stacked bar for each step's ledger.
#pragma once

#include <QWidget>

#include "analyzer/reports/charts/step_figure.h"
#include "gui/panes/legend.h"

namespace ridgeline::gui {

class StepBars : public QWidget {
  Q_OBJECT

 public:
  StepBars();

  void set_steps(std::vector<StepBar> steps);
  void point_at(std::shared_ptr<const Members> members);
  [[nodiscard]] QRectF column_of(size_t step) const;

 Q_SIGNALS:
  void chosen(const std::shared_ptr<const Members>& members);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  [[nodiscard]] QRectF plot() const;
  // Of several in one pixel, the longest, so that a slow step never hides.
  [[nodiscard]] const StepBar* step_at(double x) const;
  void paint_bar(QPainter& painter, const StepBar& step, const QRectF& column) const;
  void paint_axes(QPainter& painter) const;

  Legend* legend_ = new Legend;
  std::vector<StepBar> steps_;
  int64_t top_ns_ = 1;
  std::shared_ptr<const Members> pointed_at_;
};

}  // namespace ridgeline::gui
