#include "gui/panes/report_table.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>

#include "analyzer/query/members.h"
#include "analyzer/table/render.h"
#include "gui/state/chevron.h"
#include "gui/state/theme.h"

namespace ridgeline::gui {
namespace {

constexpr int kNarrowestName = 165;
constexpr int kWidestOther = 220;
constexpr int kRowsMeasured = 200;
constexpr double kLeastShareDrawn = 0.02;

constexpr int kIndentOfTree = 13;

// Where a tree's row has its arrow.
int end_of_indent(const QModelIndex& index) { return 4 + kIndentOfTree * (index.data(kDepthRole).toInt() + 1); }

class CellDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    QStyleOptionViewItem unfocused = option;
    unfocused.state &= ~QStyle::State_HasFocus;
    unfocused.decorationSize = {10, 10};
    if (index.data(kDepthRole).isValid()) return paint_branch(*painter, unfocused, index);
    QStyledItemDelegate::paint(painter, unfocused, index);
    if (index.data(kShareRole).toDouble() < kLeastShareDrawn) return;
    QRectF bar = option.rect.adjusted(4, 3, -2, -3);
    bar.setWidth(bar.width() * std::clamp(index.data(kShareRole).toDouble(), 0.0, 1.0));
    painter->fillRect(bar,
                      translucent(option.state.testFlag(QStyle::State_Selected) ? theme().base : theme().accent, 0.25));
  }

  [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    return QStyledItemDelegate::sizeHint(option, index) +
           QSize(index.data(kDepthRole).isValid() ? end_of_indent(index) : 0, 0);
  }

 private:
  static void paint_branch(QPainter& painter, const QStyleOptionViewItem& option, const QModelIndex& index) {
    const bool is_selected = option.state.testFlag(QStyle::State_Selected);
    if (is_selected) painter.fillRect(option.rect, option.palette.highlight());
    const QRect text = option.rect.adjusted(end_of_indent(index), 0, 0, 0);
    painter.save();
    painter.setPen(option.palette.color(is_selected ? QPalette::HighlightedText : QPalette::Text));
    painter.drawText(text, Qt::AlignVCenter,
                     option.fontMetrics.elidedText(index.data().toString().trimmed(), Qt::ElideMiddle, text.width()));
    if (const QVariant is_folded = index.data(kFoldedRole); is_folded.isValid())
      paint_chevron(painter, QPointF(text.left() - 8, text.center().y() + 1), is_folded.toBool());
    painter.restore();
  }
};

}  // namespace

ReportTable::ReportTable() {
  setModel(&proxy_);
  setItemDelegate(new CellDelegate(this));
  setSelectionBehavior(SelectRows);
  setFrameShape(NoFrame);
  setShowGrid(false);
  setWordWrap(false);
  setTextElideMode(Qt::ElideMiddle);
  setTabKeyNavigation(false);
  setAlternatingRowColors(true);
  setHorizontalScrollMode(ScrollPerPixel);
  verticalHeader()->hide();
  verticalHeader()->setMinimumSectionSize(0);
  verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
  horizontalHeader()->setHighlightSections(false);
  horizontalHeader()->setResizeContentsPrecision(kRowsMeasured);
  horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
  setSortingEnabled(true);
  const auto announce = [this] {
    if (!is_pointing_) Q_EMIT chosen();
  };
  connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, announce);
  // A row that was only pointed at is already selected.
  connect(this, &QTableView::clicked, this, announce);
}

void ReportTable::set_table(Table table, const QString& if_empty) {
  const QScopedValueRollback pointing(is_pointing_, true);
  const std::string sorted_by = proxy_.sortColumn() >= 0 ? model_.column(proxy_.sortColumn()).title : "";
  const Qt::SortOrder order = proxy_.sortOrder();
  sortByColumn(-1, Qt::AscendingOrder);
  if_empty_ = if_empty;
  natural_widths_.clear();
  model_.set_table(std::move(table));
  for (int section = 0; section < model_.columnCount(); ++section) {
    if (model_.column(section).title == sorted_by) sortByColumn(section, order);
    natural_widths_.push_back(std::max(
        sizeHintForColumn(section) + 12,
        fontMetrics().horizontalAdvance(model_.headerData(section, Qt::Horizontal, Qt::DisplayRole).toString()) + 24));
  }
  horizontalHeader()->setVisible(model_.rowCount() > 0);
  share_out_width();
}

void ReportTable::show_all_columns(bool shows_all) {
  shows_all_columns_ = shows_all;
  share_out_width();
}

bool ReportTable::is_name(int section) const {
  return model_.column(section).unit == Unit::name || model_.column(section).unit == Unit::description;
}

int ReportTable::least_width(int section) const {
  return std::min(natural_widths_[section], is_name(section) ? kNarrowestName : kWidestOther);
}

// The report says which columns matter least.
void ReportTable::drop_columns() {
  const auto sections = static_cast<int>(natural_widths_.size());
  int excess = -viewport()->width();
  for (int section = 0; section < sections; ++section) excess += least_width(section);
  Q_EMIT lacks_room(excess > 0 && !isHidden());
  std::vector<bool> is_dropped(sections);
  for (const Shown optional : {Shown::if_ample_room, Shown::if_room, Shown::unless_cramped}) {
    for (int section = sections; section-- > 0 && excess > 0 && !shows_all_columns_;) {
      if (model_.column(section).shown != optional || section == proxy_.sortColumn()) continue;
      is_dropped[section] = true;
      excess -= least_width(section);
    }
  }
  for (int section = 0; section < sections; ++section) setColumnHidden(section, is_dropped[section]);
}

// Names share what the figures leave.
void ReportTable::share_out_width() {
  drop_columns();
  std::vector<int> names;
  int room = viewport()->width();
  for (int section = 0; section < std::ssize(natural_widths_); ++section) {
    if (isColumnHidden(section)) continue;
    if (is_name(section)) {
      names.push_back(section);
    } else {
      setColumnWidth(section, least_width(section));
      room -= columnWidth(section);
    }
  }
  std::ranges::sort(names, {}, [&](int section) { return natural_widths_[section]; });
  for (auto left = static_cast<int>(names.size()); const int section : names) {
    setColumnWidth(section, std::min(natural_widths_[section], std::max(kNarrowestName, room / left--)));
    room -= columnWidth(section);
  }
}

void ReportTable::point_at(const std::function<bool(const Members&)>& fits) {
  const QScopedValueRollback pointing(is_pointing_, true);
  clearSelection();
  for (int row = 0; row < proxy_.rowCount(); ++row) {
    const std::shared_ptr<const Members>& members = proxy_.row_at(row).members;
    if (!members || !fits(*members)) continue;
    selectionModel()->setCurrentIndex(proxy_.index(row, 0),
                                      QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
    return scrollTo(proxy_.index(row, 0));
  }
}

// Not selectedRows(), which is slow for many.
std::vector<int> ReportTable::selected_rows() const {
  std::vector<int> rows;
  for (const QItemSelectionRange& range : selectionModel()->selection()) {
    for (int row = range.top(); row <= range.bottom(); ++row) rows.push_back(row);
  }
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  return rows;
}

std::shared_ptr<const Members> ReportTable::selected_members() const {
  const std::vector<int> rows = selected_rows();
  if (rows.size() <= 1) return rows.empty() ? nullptr : proxy_.row_at(rows[0]).members;
  auto all = std::make_shared<Members>();
  for (const int row : rows) {
    const std::shared_ptr<const Members>& members = proxy_.row_at(row).members;
    if (!members) continue;
    if (members->time) {
      const TimeRange others = all->time.value_or(*members->time);
      all->time = {std::min(others.from, members->time->from), std::max(others.to, members->time->to)};
    }
    all->labels.insert(members->labels.begin(), members->labels.end());
    all->work.insert(members->work.begin(), members->work.end());
  }
  return all;
}

QString ReportTable::selected_title() const {
  const std::vector<int> rows = selected_rows();
  return rows.size() == 1 ? model_.title_of(proxy_.mapToSource(proxy_.index(rows[0], 0)).row())
                          : QString("%1 rows").arg(rows.size());
}

void ReportTable::copy() {
  const std::vector<int> selected = selected_rows();
  std::string text;
  const auto add_line = [&](const std::function<QVariant(int)>& cell_at) {
    for (int section = 0; section < proxy_.columnCount(); ++section) {
      const std::string cell = cell_at(section).toString().toStdString();
      text += (section > 0 ? "\t" : "") + (cell == "-"                  ? ""
                                           : model_.is_numeric(section) ? cell
                                                                        : spreadsheet_cell(cell));
    }
    text += '\n';
  };
  add_line([&](int section) { return proxy_.headerData(section, Qt::Horizontal); });
  for (int row = 0; row < proxy_.rowCount(); ++row) {
    if (selected.empty() || std::ranges::binary_search(selected, row))
      add_line([&](int section) { return proxy_.index(row, section).data(); });
  }
  QApplication::clipboard()->setText(QString::fromStdString(text));
}

void ReportTable::paintEvent(QPaintEvent* event) {
  QTableView::paintEvent(event);
  if (proxy_.rowCount() > 0) return;
  QPainter painter(viewport());
  painter.setPen(theme().faint_text);
  painter.drawText(viewport()->rect().adjusted(24, 0, -24, 0), Qt::AlignCenter | Qt::TextWordWrap,
                   model_.rowCount() > 0 ? "No row matches the filter." : if_empty_);
}

void ReportTable::setVisible(bool is_visible) {
  QTableView::setVisible(is_visible);
  share_out_width();
}

void ReportTable::resizeEvent(QResizeEvent* event) {
  QTableView::resizeEvent(event);
  if (event->size().width() != event->oldSize().width()) share_out_width();
}

void ReportTable::mousePressEvent(QMouseEvent* event) {
  const QModelIndex index = indexAt(event->pos());
  const QVariant is_folded = index.data(kFoldedRole);
  if (!is_folded.isValid() || event->pos().x() - visualRect(index).left() > end_of_indent(index))
    return QTableView::mousePressEvent(event);
  const QScopedValueRollback pointing(is_pointing_, true);
  proxy_.set_folded(index.row(), !is_folded.toBool());
}

void ReportTable::keyPressEvent(QKeyEvent* event) {
  const bool is_in_tree = proxy_.index(currentIndex().row(), 0).data(kDepthRole).isValid();
  if (is_in_tree && (event->key() == Qt::Key_Left || event->key() == Qt::Key_Right))
    return proxy_.set_folded(currentIndex().row(), event->key() == Qt::Key_Left);
  event->matches(QKeySequence::Copy) ? copy() : QTableView::keyPressEvent(event);
}

}  // namespace ridgeline::gui
