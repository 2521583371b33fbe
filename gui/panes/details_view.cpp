#include "gui/panes/details_view.h"

#include <QEvent>
#include <QFontDatabase>
#include <QTextTable>

#include "gui/state/text.h"
#include "gui/state/theme.h"

namespace ridgeline::gui {
namespace {

QTextCharFormat in_colour(const QColor& colour) {
  QTextCharFormat format;
  format.setForeground(colour);
  return format;
}

QTextCharFormat heading_format(const QFont& font, double scale) {
  QTextCharFormat format = in_colour(theme().text);
  format.setFont(emphasised(font, scale));
  return format;
}

}  // namespace

DetailsView::DetailsView(ViewState& state) : state_(state) {
  setFrameShape(NoFrame);
  setOpenLinks(false);
  setAccessibleName("Details");
  setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
  document()->setDocumentMargin(8);
  connect(&state, &ViewState::details_changed, this, [this] { write(); });
  connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
    const EventRef event = links_.at(link.path().toUInt());
    state_.go_to(event);
  });
  write();
}

void DetailsView::changeEvent(QEvent* event) {
  QTextBrowser::changeEvent(event);
  if (event->type() == QEvent::PaletteChange) write();
}

// Through a cursor, so that nothing is ever parsed as HTML.
void DetailsView::write() {
  clear();
  links_.clear();
  QTextCursor cursor(document());
  const std::shared_ptr<const Details>& details = state_.details();
  if (!details) return;
  cursor.beginEditBlock();
  constexpr qsizetype kLongestTitle = 400;
  cursor.insertText(QString::fromStdString(details->title).left(kLongestTitle), heading_format(font(), 1.1));
  for (const Details::Section& section : details->sections) {
    write(section, cursor);
    if (details->source && &section == details->sections.data()) write(*details->source, cursor);
  }
  cursor.endEditBlock();
  moveCursor(QTextCursor::Start);
}

void DetailsView::write(const Details::Section& section, QTextCursor& cursor) {
  cursor.insertText(QString::fromStdString(section.title), heading_format(font(), 1));
  QTextTableFormat layout;
  layout.setBorder(0);
  layout.setCellSpacing(0);
  layout.setCellPadding(1.5);
  layout.setTopMargin(2);
  layout.setBottomMargin(8);
  layout.setColumnWidthConstraints(
      {QTextLength(QTextLength::PercentageLength, 22), QTextLength(QTextLength::PercentageLength, 78)});
  QTextTable* table = cursor.insertTable(static_cast<int>(section.facts.size()), 2, layout);
  for (int row = 0; const Details::Fact& fact : section.facts) {
    QTextCharFormat format = in_colour(fact.link ? theme().accent : theme().text);
    if (fact.link) {
      format.setAnchor(true);
      format.setAnchorHref(QString::number(links_.size()));
      links_.push_back(*fact.link);
    }
    if (fact.name.empty()) table->mergeCells(row, 0, 1, 2);
    QTextCursor name = table->cellAt(row, 0).firstCursorPosition();
    if (fact.cause) name.insertText("■ ", in_colour(colour_of(*fact.cause)));
    name.insertText(QString::fromStdString(fact.name), in_colour(theme().faint_text));
    table->cellAt(row++, 1).firstCursorPosition().insertText(QString::fromStdString(fact.value), format);
  }
  cursor.movePosition(QTextCursor::End);
}

void DetailsView::write(const SourceLines& source, QTextCursor& cursor) {
  cursor.insertText(shown(source.file.filename().string()), heading_format(font(), 1));
  if (source.may_have_changed) cursor.insertText("  may have changed since it ran", in_colour(theme().faint_text));
  // Deeply nested code would wrap at once.
  size_t indent = SIZE_MAX;
  for (const auto& [number, line] : source.lines) indent = std::min(indent, line.text.find_first_not_of(" \t"));
  QTextTableFormat layout;
  layout.setBorder(0);
  layout.setCellSpacing(0);
  layout.setTopMargin(2);
  layout.setBottomMargin(8);
  const int numbers_width = fontMetrics().horizontalAdvance(QString::number(source.lines.rbegin()->first)) + 14;
  layout.setColumnWidthConstraints(
      {QTextLength(QTextLength::FixedLength, numbers_width), QTextLength(QTextLength::PercentageLength, 100)});
  QTextTable* table = cursor.insertTable(static_cast<int>(source.lines.size()), 2, layout);
  QTextCharFormat code = in_colour(theme().text);
  code.setFontFamilies(QFontDatabase::systemFont(QFontDatabase::FixedFont).families());
  code.setFontPointSize(0.9 * font().pointSizeF());
  for (int row = 0; const auto& [number, line] : source.lines) {
    QTextCharFormat background;
    if (number == source.line) background.setBackground(translucent(theme().accent, 0.2));
    for (const int column : {0, 1}) table->cellAt(row, column).setFormat(background);
    table->cellAt(row, 0).firstCursorPosition().insertText(QString::number(number), in_colour(theme().faint_text));
    QTextCursor text = table->cellAt(row++, 1).firstCursorPosition();
    text.insertText(QString::fromStdString(line.text.substr(std::min(indent, line.text.size()))).replace('\t', "    "),
                    code);
    if (!line.note.empty()) text.insertText("\n↑ " + QString::fromStdString(line.note), in_colour(theme().accent));
  }
  cursor.movePosition(QTextCursor::End);
}

}  // namespace ridgeline::gui
