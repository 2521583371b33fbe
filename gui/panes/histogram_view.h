// How long the events of the selected row took.
#pragma once

#include <QWidget>

#include "analyzer/timeline/histogram.h"

namespace ridgeline::gui {

class HistogramView : public QWidget {
 public:
  HistogramView();

  void set_histogram(Histogram histogram, const QString& title);
  [[nodiscard]] const Histogram& histogram() const { return histogram_; }

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  [[nodiscard]] QRectF plot() const;

  QString title_;
  Histogram histogram_;
};

}  // namespace ridgeline::gui
