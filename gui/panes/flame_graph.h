// A model's modules, each as wide as its share of the GPU's time, with its parts below it.
#pragma once

#include <QWidget>

#include "analyzer/reports/charts/module_figure.h"

namespace ridgeline::gui {

class FlameGraph : public QWidget {
  Q_OBJECT

 public:
  FlameGraph();

  void set_modules(ModuleFigure modules);
  void point_at(std::shared_ptr<const Members> members);
  [[nodiscard]] const ModuleFigure& modules() const { return modules_; }
  [[nodiscard]] QRectF area_of(const ModuleFigure::Box& box) const;

 Q_SIGNALS:
  void chosen(const std::shared_ptr<const Members>& members);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  [[nodiscard]] const ModuleFigure::Box* box_at(const QPointF& point) const;

  ModuleFigure modules_;
  int64_t levels_ = 1;
  TimeRange in_view_{0, 1};
  std::shared_ptr<const Members> pointed_at_;
};

}  // namespace ridgeline::gui
