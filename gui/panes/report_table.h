// A report's table on screen.
#pragma once

#include <QTableView>

#include "gui/panes/report_model.h"

namespace ridgeline::gui {

class ReportTable : public QTableView {
  Q_OBJECT

 public:
  ReportTable();

  // Keeps the order that the user chose, if the new table has that column.
  void set_table(Table table, const QString& if_empty);
  ReportProxy& rows() { return proxy_; }
  // Selects the first row that fits, or none, without announcing it as the user's choice.
  void point_at(const std::function<bool(const Members&)>& fits);
  [[nodiscard]] std::shared_ptr<const Members> selected_members() const;
  [[nodiscard]] QString selected_title() const;
  // The selected rows, or all, as a spreadsheet takes them.
  void copy();
  // Otherwise those that matter least go when there is no room.
  void show_all_columns(bool shows_all);
  void setVisible(bool is_visible) override;

 Q_SIGNALS:
  void chosen();
  void lacks_room(bool is_cramped);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  [[nodiscard]] std::vector<int> selected_rows() const;
  [[nodiscard]] bool is_name(int section) const;
  [[nodiscard]] int least_width(int section) const;
  void drop_columns();
  void share_out_width();

  ReportModel model_;
  ReportProxy proxy_{model_};
  QString if_empty_;
  std::vector<int> natural_widths_;
  bool is_pointing_ = false;
  bool shows_all_columns_ = false;
};

}  // namespace ridgeline::gui
