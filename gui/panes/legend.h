// Which colour means what.
#pragma once

#include <QPainter>
#include <QWidget>

#include "gui/state/theme.h"

namespace ridgeline::gui {

class Legend : public QWidget {
 public:
  struct Entry {
    QString name;
    QColor colour;  // invalid for a heading
  };
  using Entries = std::vector<Entry>;

  explicit Legend(Entries entries = {}) : entries_(std::move(entries)) {}

  [[nodiscard]] const Entries& entries() const { return entries_; }
  void set_entries(Entries entries) {
    entries_ = std::move(entries);
    updateGeometry();
    update();
  }

  [[nodiscard]] QSize sizeHint() const override {
    int width = 0;
    for (const Entry& entry : entries_) width += width_of(entry);
    return {width, fontMetrics().height()};
  }

  [[nodiscard]] QSize minimumSizeHint() const override { return {0, fontMetrics().height()}; }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    for (int x = 0; const Entry& entry : entries_) {
      const bool is_heading = !entry.colour.isValid();
      if (!is_heading) painter.fillRect(x, (height() - kSwatch) / 2, kSwatch, kSwatch, entry.colour);
      painter.setPen(is_heading ? theme().faint_text : theme().text);
      painter.drawText(rect().adjusted(x + (is_heading ? 0 : kSwatch + 4), 0, 0, 0), Qt::AlignVCenter, entry.name);
      x += width_of(entry);
    }
  }

 private:
  static constexpr int kSwatch = 10;
  [[nodiscard]] int width_of(const Entry& entry) const {
    return fontMetrics().horizontalAdvance(entry.name) + (entry.colour.isValid() ? kSwatch + 14 : 8);
  }

  Entries entries_;
};

}  // namespace ridgeline::gui
