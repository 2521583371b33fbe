#include "gui/timeline/timeline_bar.h"

#include <QApplication>
#include <QComboBox>
#include <QHBoxLayout>
#include <QToolButton>

#include "gui/state/text.h"

namespace ridgeline::gui {
namespace {

QToolButton* add_button(QHBoxLayout* layout, const QString& text, const QString& tip,
                        const std::function<void()>& act) {
  auto* button = new QToolButton;
  button->setText(text);
  button->setToolTip(tip);
  button->setAutoRaise(true);
  button->setFocusPolicy(Qt::TabFocus);
  QObject::connect(button, &QToolButton::clicked, button, act);
  layout->addWidget(button);
  return button;
}

}  // namespace

TimelineBar::TimelineBar(ViewState& state) : state_(state), matches_(plain_label()) {
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(4, 3, 6, 3);
  layout->setSpacing(4);
  Navigation& navigation = state.navigation();
  QToolButton* back = add_button(layout, "Back", "The view before (Alt+Left)", [&] { navigation.go_back(); });
  QToolButton* forward = add_button(layout, "Forward", "The view after (Alt+Right)", [&] { navigation.go_forward(); });
  add_button(layout, "Whole run", "Show the whole run (Home)", [&] { navigation.fit_whole(); });
  const auto enable_history = [&navigation, back, forward] {
    back->setEnabled(navigation.can_go_back());
    forward->setEnabled(navigation.can_go_forward());
  };
  enable_history();
  connect(&navigation, &Navigation::moved, this, enable_history);

  search_->setObjectName("search");
  search_->setPlaceholderText("Search names, modules, files (Ctrl+F)");
  search_->setClearButtonEnabled(true);
  search_->setMaximumWidth(320);
  layout->addSpacing(12);
  layout->addWidget(search_, 3);
  connect(search_, &QLineEdit::textEdited, this, &TimelineBar::highlight_text);
  connect(search_, &QLineEdit::returnPressed, this, [this] {
    state_.go_to_match(QApplication::keyboardModifiers().testFlag(Qt::ShiftModifier) ? Order::backward
                                                                                     : Order::forward);
  });
  for (QToolButton* button :
       {add_button(layout, "Previous", "The highlighted event before (Shift+F3)",
                   [&] { state.go_to_match(Order::backward); }),
        add_button(layout, "Next", "The next highlighted event (F3)", [&] { state.go_to_match(Order::forward); })}) {
    button->setEnabled(false);
    connect(&state, &ViewState::highlight_changed, button,
            [&state, button] { button->setEnabled(state.highlight() != nullptr); });
  }
  matches_->setObjectName("matches");
  matches_->setForegroundRole(QPalette::PlaceholderText);
  layout->addWidget(matches_);
  connect(&state, &ViewState::highlight_changed, this, &TimelineBar::show_highlight);

  auto* colours = new QComboBox;
  colours->addItems({"Colour by name", "Colour by bound"});
  colours->setFocusPolicy(Qt::TabFocus);
  layout->addStretch(1);
  QToolButton* path = add_button(layout, "Critical path", "Underline what decides how long each step takes (P)",
                                 [&] { state.show_critical_path(!state.shows_critical_path()); });
  path->setCheckable(true);
  connect(&state, &ViewState::critical_path_toggled, path,
          [&state, path] { path->setChecked(state.shows_critical_path()); });
  layout->addWidget(colours);
  connect(colours, &QComboBox::activated, this, [&](int index) { state.set_colouring(static_cast<Colouring>(index)); });
  connect(&state, &ViewState::colours_changed, this,
          [&state, colours] { colours->setCurrentIndex(static_cast<int>(state.colouring())); });
}

void TimelineBar::begin_search() {
  search_->setFocus();
  search_->selectAll();
}

void TimelineBar::set_search(const QString& text) {
  // Or the button would fade in, and a screenshot would catch it midway.
  search_->setClearButtonEnabled(false);
  search_->setText(text);
  search_->setClearButtonEnabled(true);
  highlight_text();
}

void TimelineBar::highlight_text() {
  const std::string text = search_->text().trimmed().toStdString();
  state_.set_highlight(text.empty() ? nullptr : std::make_shared<Wanted>(Wanted{text}));
}

void TimelineBar::show_highlight() {
  const std::shared_ptr<const Wanted> wanted = state_.highlight();
  const bool is_search = wanted && !wanted->text.empty();
  matches_->setText(wanted && !is_search ? "The row's events are highlighted; Esc clears" : "");
  if (!is_search) {
    if (!search_->text().trimmed().isEmpty()) search_->clear();
    return state_.document().worker(Purpose::count).cancel();
  }
  state_.document().ask(
      Purpose::count, [wanted](Timeline& timeline) { return count_matches(timeline, *wanted); },
      [this](int64_t count) {
        matches_->setText(count == 0 ? "No matches" : shown(counted(count, "match", "matches")));
      });
}

}  // namespace ridgeline::gui
