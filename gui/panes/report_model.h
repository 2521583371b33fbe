// Any report's table, for Qt's views.
#pragma once

#include <QSortFilterProxyModel>
#include <set>

#include "analyzer/table/table.h"

namespace ridgeline::gui {

// A share from 0 to 1, to draw as a bar behind the cell.
inline constexpr int kShareRole = Qt::UserRole;
// Of the first cell of a tree's row: its depth, and whether it is folded if it has rows inside it.
inline constexpr int kDepthRole = Qt::UserRole + 1;
inline constexpr int kFoldedRole = Qt::UserRole + 2;

class ReportModel : public QAbstractTableModel {
 public:
  void set_table(Table table);
  [[nodiscard]] const Table& table() const { return table_; }
  [[nodiscard]] const Column& column(int section) const { return table_.columns[sections_[section].column]; }
  [[nodiscard]] bool is_numeric(int section) const { return sections_[section].is_numeric; }
  [[nodiscard]] const Value& value(const QModelIndex& index) const {
    return table_.rows[index.row()][sections_[index.column()].column];
  }
  // Its name as shown, or else its first cell.
  [[nodiscard]] QString title_of(int row) const;
  [[nodiscard]] QString full_name_of(int row) const;
  // Nothing unless the table is a tree, and has the row.
  [[nodiscard]] std::optional<int64_t> depth_of(int row) const;

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  struct Section {
    size_t column;
    bool is_numeric;
  };
  [[nodiscard]] int alignment_of(int section) const;

  Table table_;
  std::vector<Section> sections_;
  std::optional<size_t> depth_column_;
};

// Sorts by value, keeps the rows whose text holds the filter's, and folds a tree's branches.
class ReportProxy : public QSortFilterProxyModel {
 public:
  explicit ReportProxy(ReportModel& model);

  void set_filter(const QString& text);
  void set_folded(int row, bool is_folded);
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  void sort(int column, Qt::SortOrder order) override;
  [[nodiscard]] const Row& row_at(int row) const { return model_.table().rows[mapToSource(index(row, 0)).row()]; }
  // With every column, in the order shown.
  [[nodiscard]] Table shown_table() const;

 protected:
  [[nodiscard]] bool lessThan(const QModelIndex& left, const QModelIndex& right) const override;
  [[nodiscard]] bool filterAcceptsRow(int row, const QModelIndex& parent) const override;

 private:
  [[nodiscard]] bool shows_tree() const { return model_.depth_of(0) && filter_.isEmpty() && sortColumn() < 0; }

  const ReportModel& model_;
  QString filter_;
  std::set<int> folded_;  // the model's rows
  std::vector<bool> is_inside_folded_;
};

}  // namespace ridgeline::gui
