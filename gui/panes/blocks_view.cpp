#include "gui/panes/blocks_view.h"

#include <QGridLayout>
#include <QScrollArea>
#include <QToolButton>

#include "analyzer/reports/words/step_words.h"
#include "analyzer/table/for_people.h"
#include "analyzer/table/text_blocks.h"
#include "gui/panes/legend.h"
#include "gui/state/text.h"

namespace ridgeline::gui {
namespace {

class BarView : public QWidget {
 public:
  BarView(Bars::Bar bar, int64_t longest_ns) : bar_(std::move(bar)), longest_ns_(longest_ns) {
    setFixedHeight(fontMetrics().height() - 2);
    if (!bar_.bounds.empty()) setToolTip(as_tooltip(shown("Bound by " + bar_.bounds)));
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    const auto width_of = [&](int64_t ns) {
      return width() * static_cast<double>(ns) / static_cast<double>(longest_ns_);
    };
    painter.fillRect(QRectF(0, 0, std::max(1.0, width_of(bar_.ns)), height()),
                     bar_.account ? colour_of(static_cast<Account>(*bar_.account)) : theme().host);
    double x = 0;
    for (size_t i = 0; i < bar_.ns_by_cause.size(); x += width_of(bar_.ns_by_cause[i++]))
      painter.fillRect(QRectF(x, 0, width_of(bar_.ns_by_cause[i]), height()), colour_of(static_cast<IdleCause>(i)));
    for (size_t i = 0; !bar_.bounds.empty() && i < kBoundNames.size(); x += width_of(bar_.ns_by_bound.at(i++)))
      painter.fillRect(QRectF(x, 0, width_of(bar_.ns_by_bound.at(i)), height()), colour_of(static_cast<Bound>(i)));
  }

 private:
  Bars::Bar bar_;
  int64_t longest_ns_;
};

Legend::Entries legend_of(const Bars::Bar& bar) {
  constexpr size_t kMostCauses = 3;
  Legend::Entries entries;
  for (size_t i = 0; !bar.bounds.empty() && i < kBoundNames.size(); ++i) {
    if (bar.ns_by_bound.at(i) > 0) entries.push_back({kBoundNames.at(i), colour_of(static_cast<Bound>(i))});
  }
  if (!entries.empty()) entries.insert(entries.begin(), {"Bound by:"});
  for (std::vector<int64_t> left = bar.ns_by_cause; !left.empty() && entries.size() < kMostCauses;) {
    const auto most = std::ranges::max_element(left);
    if (*most <= bar.ns / 20) break;
    const auto cause = static_cast<IdleCause>(most - left.begin());
    entries.push_back({shown(in_words(cause) + " " + format_duration(std::exchange(*most, 0))), colour_of(cause)});
  }
  return entries;
}

QLabel* paragraph(const std::string& text, QPalette::ColorRole role) {
  QLabel* label = plain_label(shown(text));
  label->setWordWrap(true);
  // Otherwise one long name pushes every line beside it out of view.
  label->setMinimumWidth(1);
  label->setForegroundRole(role);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  return label;
}

// Three columns: labels, amounts, and bars or sentences.
class BlockGrid {
 public:
  BlockGrid(QWidget* page, const ShowEvidence& show_evidence)
      : grid_(new QGridLayout(page)), show_evidence_(show_evidence) {
    grid_->setContentsMargins(12, 6, 12, 6);
    grid_->setHorizontalSpacing(12);
    grid_->setVerticalSpacing(3);
    grid_->setColumnStretch(2, 1);
  }

  void operator()(const Conclusion& conclusion) {
    add_title(conclusion.sentence, 1.1);
    for (const std::string& line : conclusion.basis) add_line(paragraph(line, QPalette::PlaceholderText));
  }

  void operator()(const Bars& bars) {
    for (const Bars::Bar& bar : bars.bars) {
      grid_->setRowMinimumHeight(grid_->rowCount(), 3);
      const int row = grid_->rowCount();
      grid_->addWidget(plain_label(shown(bar.label)), row, 0);
      grid_->addWidget(plain_label(shown_duration(static_cast<double>(bar.ns))), row, 1, Qt::AlignRight);
      grid_->addWidget(new BarView(bar, bars.longest_ns()), row, 2);
      if (!bar.functions.empty()) add_line(paragraph("Waits for " + bar.functions, QPalette::Text), 2);
      if (const Legend::Entries entries = legend_of(bar); !entries.empty()) add_line(new Legend(entries), 2);
      if (!bar.detail.empty() && bar.ns_by_cause.empty()) add_line(paragraph(bar.detail, QPalette::PlaceholderText), 2);
    }
    if (!bars.note.empty()) add_line(paragraph(bars.note, QPalette::PlaceholderText));
  }

  void operator()(const Findings& findings) {
    add_title(findings.title);
    for (const Findings::Entry& finding : findings.entries) {
      const int row = grid_->rowCount();
      auto* button = new QToolButton;
      button->setObjectName(shown(finding.rule));
      button->setText("Show");
      button->setToolTip("Go to the evidence in the timeline");
      QObject::connect(button, &QToolButton::clicked, button,
                       [show = show_evidence_, members = finding.members] { show(members); });
      grid_->addWidget(button, row, 0, 2, 1, Qt::AlignTop | Qt::AlignLeft);
      grid_->addWidget(plain_label(finding.saving_ns ? "~" + shown_duration(*finding.saving_ns) : ""), row, 1,
                       Qt::AlignRight | Qt::AlignTop);
      grid_->addWidget(paragraph(finding.why, QPalette::Text), row, 2);
      grid_->addWidget(paragraph(finding.fix, QPalette::PlaceholderText), row + 1, 2);
    }
  }

  void operator()(const Topics& topics) {
    constexpr size_t kWidestTopic = 20;
    for (const std::string& line : topics.heading) add_title(line);
    for (const auto& [topic, text] : topics.paragraphs) {
      const int row = grid_->rowCount();
      grid_->addWidget(plain_label(shown(cut_to_width(printable(topic), kWidestTopic))), row, 0, 1, 2, Qt::AlignTop);
      grid_->addWidget(paragraph(text, QPalette::Text), row, 2);
    }
  }

  void operator()(const Notes& notes) {
    for (const std::string& line : notes.lines)
      add_line(paragraph(line, notes.role == Notes::Role::remark ? QPalette::Text : QPalette::PlaceholderText));
  }

  void operator()(const Rows& /*rows*/) {}
  void operator()(const TopRows& /*rows*/) {}

  void finish() { grid_->setRowStretch(grid_->rowCount(), 1); }

 private:
  void add_line(QWidget* line, int first_column = 0) {
    grid_->addWidget(line, grid_->rowCount(), first_column, 1, 3 - first_column);
  }

  void add_title(const std::string& text, double scale = 1) {
    if (grid_->count() > 0) grid_->setRowMinimumHeight(grid_->rowCount(), 4);
    QLabel* title = paragraph(text, QPalette::Text);
    title->setFont(emphasised(title->font(), scale));
    add_line(title);
  }

  QGridLayout* grid_;
  const ShowEvidence& show_evidence_;
};

QWidget* column_of_blocks(const std::vector<Block>& blocks, const ShowEvidence& show_evidence) {
  auto* page = new QWidget;
  BlockGrid grid(page, show_evidence);
  for (const Block& block : blocks) std::visit(grid, block);
  grid.finish();

  auto* area = new QScrollArea;
  area->setFrameShape(QFrame::NoFrame);
  area->setBackgroundRole(QPalette::Base);
  area->setWidgetResizable(true);
  area->setWidget(page);
  return area;
}

}  // namespace

bool goes_beside_table(const Block& block) {
  const auto* notes = std::get_if<Notes>(&block);
  return (notes == nullptr || notes->role != Notes::Role::footing) && !lines_of(block).empty();
}

// Findings get a column of their own, since they would otherwise be below the fold.
QWidget* blocks_view(const std::vector<Block>& blocks, const ShowEvidence& show_evidence) {
  std::array<std::vector<Block>, 2> columns;
  for (const Block& block : blocks) {
    if (goes_beside_table(block))
      columns.at(std::holds_alternative<Findings>(block) || !columns[1].empty() ? 1 : 0).push_back(block);
  }
  auto* view = new QWidget;
  auto* layout = new QHBoxLayout(view);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->setSpacing(1);
  for (const std::vector<Block>& column : columns) {
    if (!column.empty()) layout->addWidget(column_of_blocks(column, show_evidence), 1);
  }
  return view;
}

}  // namespace ridgeline::gui
