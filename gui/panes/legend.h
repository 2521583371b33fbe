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
  [[nodiscard]] bool hasHeightForWidth() const override { return true; }
  [[nodiscard]] int heightForWidth(int width) const override {
    return entries_.empty() ? fontMetrics().height() : places_in(width).back().bottom() + 1;
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    const std::vector<QRect> places = places_in(width());
    painter.translate(QPoint(0, std::max(0, height() - heightForWidth(width())) / 2));
    for (size_t i = 0; i < entries_.size(); ++i) {
      const bool is_heading = !entries_[i].colour.isValid();
      if (!is_heading)
        painter.fillRect(places[i].left(), places[i].center().y() - kSwatch / 2 + 1, kSwatch, kSwatch,
                         entries_[i].colour);
      painter.setPen(is_heading ? theme().faint_text : theme().text);
      painter.drawText(places[i].adjusted(is_heading ? 0 : kSwatch + 4, 0, 0, 0), Qt::AlignVCenter, entries_[i].name);
    }
  }

 private:
  static constexpr int kSwatch = 10;
  [[nodiscard]] int width_of(const Entry& entry) const {
    return fontMetrics().horizontalAdvance(entry.name) + (entry.colour.isValid() ? kSwatch + 14 : 8);
  }
  [[nodiscard]] std::vector<QRect> places_in(int width) const {
    std::vector<QRect> places;
    for (QPoint next; const Entry& entry : entries_) {
      if (next.x() > 0 && next.x() + width_of(entry) > width) next = {0, next.y() + fontMetrics().height()};
      places.emplace_back(next, QSize(width_of(entry), fontMetrics().height()));
      next.rx() += width_of(entry);
    }
    return places;
  }

  Entries entries_;
};

}  // namespace ridgeline::gui
