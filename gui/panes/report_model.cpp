#include "gui/panes/report_model.h"

#include <algorithm>

#include "analyzer/table/for_people.h"
#include "gui/state/text.h"
#include "gui/state/theme.h"

namespace ridgeline::gui {

void ReportModel::set_table(Table table) {
  beginResetModel();
  table_ = std::move(table);
  sections_.clear();
  depth_column_ = table_.find("depth");
  for (size_t i = 0; i < table_.columns.size(); ++i) {
    const bool is_numeric = table_.is_numeric(i);
    // A figure in words would not sort, and there is room for the columns that it restates.
    if (table_.shows(i) && !(is_numeric && table_.columns[i].is_for_people)) sections_.push_back({i, is_numeric});
  }
  endResetModel();
}

QString ReportModel::title_of(int row) const {
  const auto name =
      std::ranges::find(sections_, Unit::name, [&](const Section& each) { return table_.columns[each.column].unit; });
  return index(row, name != sections_.end() ? static_cast<int>(name - sections_.begin()) : 0).data().toString();
}

QString ReportModel::full_name_of(int row) const {
  const std::optional<size_t> name = table_.find("name");
  return name ? shown(for_people(table_.rows[row][*name], Unit::none)) : title_of(row);
}

std::optional<int64_t> ReportModel::depth_of(int row) const {
  const int64_t* depth =
      depth_column_ && row < rowCount() ? std::get_if<int64_t>(&table_.rows[row][*depth_column_]) : nullptr;
  return depth != nullptr ? std::optional(*depth) : std::nullopt;
}

int ReportModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(table_.rows.size());
}

int ReportModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(sections_.size());
}

int ReportModel::alignment_of(int section) const {
  return (Qt::AlignVCenter | (is_numeric(section) ? Qt::AlignRight : Qt::AlignLeft)).toInt();
}

QVariant ReportModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Column& own = column(index.column());
  switch (role) {
    case Qt::DisplayRole: return shown(for_people(value(index), own.unit));
    case Qt::TextAlignmentRole: return alignment_of(index.column());
    case Qt::ToolTipRole:
      if (is_numeric(index.column())) return {};
      return as_tooltip(own.key == "short_name" ? full_name_of(index.row()) : data(index, Qt::DisplayRole).toString());
    case Qt::DecorationRole: {
      const auto* cell = own.key == "cause" ? std::get_if<Structured>(&value(index)) : nullptr;
      const auto* cause =
          cell != nullptr ? std::ranges::find(kIdleCauseNames, cell->json, json_quoted) : kIdleCauseNames.end();
      return cause != kIdleCauseNames.end() ? colour_of(static_cast<IdleCause>(cause - kIdleCauseNames.begin()))
                                            : QVariant();
    }
    case kShareRole: {
      const auto* share = std::get_if<double>(&value(index));
      return share != nullptr && own.unit == Unit::fraction ? QVariant(*share) : QVariant();
    }
    default: return {};
  }
}

QVariant ReportModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
  switch (role) {
    case Qt::DisplayRole: return shown(column(section).title);
    case Qt::TextAlignmentRole: return alignment_of(section);
    case Qt::ToolTipRole: return column(section).key.empty() ? QVariant() : as_tooltip(shown(column(section).key));
    case Qt::InitialSortOrderRole: return is_numeric(section) ? Qt::DescendingOrder : Qt::AscendingOrder;
    default: return {};
  }
}

ReportProxy::ReportProxy(ReportModel& model) : model_(model) {
  setSourceModel(&model);
  connect(&model, &QAbstractItemModel::modelAboutToBeReset, this, [this] {
    folded_.clear();
    is_inside_folded_.clear();
  });
}

void ReportProxy::set_folded(int row, bool is_folded) {
  if (!data(index(row, 0), kFoldedRole).isValid()) return;
  const int own = mapToSource(index(row, 0)).row();
  is_folded ? static_cast<void>(folded_.insert(own)) : static_cast<void>(folded_.erase(own));
  is_inside_folded_.assign(model_.rowCount(), false);
  for (const int branch : folded_) {
    for (int each = branch + 1; model_.depth_of(each) > model_.depth_of(branch); ++each) is_inside_folded_[each] = true;
  }
  invalidateRowsFilter();
  Q_EMIT dataChanged(index(row, 0), index(row, 0));
}

QVariant ReportProxy::data(const QModelIndex& index, int role) const {
  if (role != kDepthRole && role != kFoldedRole) return QSortFilterProxyModel::data(index, role);
  if (!index.isValid() || index.column() != 0 || !shows_tree()) return {};
  const int row = mapToSource(index).row();
  if (role == kDepthRole) return static_cast<int>(model_.depth_of(row).value_or(0));
  return model_.depth_of(row + 1) > model_.depth_of(row) ? QVariant(folded_.contains(row)) : QVariant();
}

void ReportProxy::sort(int column, Qt::SortOrder order) {
  QSortFilterProxyModel::sort(column, order);
  if (!folded_.empty()) invalidateRowsFilter();
}

void ReportProxy::set_filter(const QString& text) {
  filter_ = text.trimmed();
  invalidate();
}

Table ReportProxy::shown_table() const {
  Table table{model_.table().columns};
  for (int row = 0; row < rowCount(); ++row) table.rows.push_back(row_at(row));
  return table;
}

// Qt swaps the two for a descending order, and the unknown must still come last.
bool ReportProxy::lessThan(const QModelIndex& left, const QModelIndex& right) const {
  const bool ascends = sortOrder() == Qt::AscendingOrder;
  return sorts_before(model_.value(ascends ? left : right), model_.value(ascends ? right : left),
                      ascends == model_.is_numeric(left.column()));
}

bool ReportProxy::filterAcceptsRow(int row, const QModelIndex& /*parent*/) const {
  if (!folded_.empty() && shows_tree()) return !is_inside_folded_[row];
  if (filter_.isEmpty() || model_.full_name_of(row).contains(filter_, Qt::CaseInsensitive)) return true;
  for (int section = 0; section < model_.columnCount(); ++section) {
    if (!model_.is_numeric(section) &&
        model_.index(row, section).data().toString().contains(filter_, Qt::CaseInsensitive))
      return true;
  }
  return false;
}

}  // namespace ridgeline::gui
