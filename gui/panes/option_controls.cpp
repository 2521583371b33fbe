#include "gui/panes/option_controls.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>

#include "gui/state/text.h"
#include "schemas/spool.h"

namespace ridgeline::gui {

OptionControls::OptionControls(const ReportOptions& options, QBoxLayout& bar, QObject* parent) : QObject(parent) {
  auto* more_bar = new QHBoxLayout(more_);
  more_bar->setContentsMargins(6, 0, 6, 4);
  for (const ReportOption& option : options) {
    if (option.title == nullptr) continue;
    QWidget* widget = controls_.emplace_back(make_control(option)).widget;
    widget->setObjectName(option.flag);
    widget->setToolTip(as_tooltip(QString("%1: %2").arg(option.flag, option.help)));
    const bool is_text = option.kind == ReportOption::Kind::text;
    QBoxLayout& place = is_text && !option.is_required() ? *more_bar : bar;
    if (is_text) place.addWidget(plain_label(option.title));
    place.addWidget(widget);
  }
  more_bar->addStretch();
  more_->hide();
  read_controls();
}

OptionControls::Control OptionControls::make_control(const ReportOption& option) {
  using Argument = std::optional<std::string>;
  switch (option.kind) {
    case ReportOption::Kind::choice: {
      auto* box = new QComboBox;
      for (const ReportOption::Choice& choice : option.choices) box->addItem(choice.title);
      connect(box, &QComboBox::currentIndexChanged, this, &OptionControls::read_controls);
      return {&option, box, [&option, box] { return Argument(option.choices.at(box->currentIndex()).name); }};
    }
    case ReportOption::Kind::toggle: {
      auto* box = new QCheckBox(option.title);
      connect(box, &QCheckBox::toggled, this, &OptionControls::read_controls);
      return {&option, box, [box] { return box->isChecked() ? Argument("") : std::nullopt; }};
    }
    case ReportOption::Kind::text: break;
  }
  auto* field = new QLineEdit;
  field->setPlaceholderText(option.is_required() ? option.example : option.value_name);
  field->setMaximumWidth(150);
  field->setFocusPolicy(Qt::ClickFocus);
  connect(field, &QLineEdit::editingFinished, this, &OptionControls::read_controls);
  return {&option, field, [&option, field] {
            if (!field->text().isEmpty()) return Argument(field->text().toStdString());
            return option.is_required() ? Argument(option.example) : std::nullopt;
          }};
}

void OptionControls::set_text(std::string_view flag, const std::string& text) {
  for (const Control& control : controls_) {
    if (auto* field = qobject_cast<QLineEdit*>(control.widget); field != nullptr && control.option->flag == flag)
      field->setText(QString::fromStdString(text));
  }
  read_controls();
}

void OptionControls::read_controls() {
  const auto rules_out = [](const Control& one, const Control& other) {
    const bool excludes = std::ranges::count(one.option->excludes, other.option->flag) > 0;
    // A choice always has a value, so it rules out nothing that excludes it.
    const bool is_excluded = std::ranges::count(other.option->excludes, one.option->flag) > 0 &&
                             one.option->kind != ReportOption::Kind::choice;
    return (excludes || is_excluded) && one.read().has_value();
  };
  ReportArguments arguments;
  for (const Control& control : controls_) {
    const bool is_free =
        std::ranges::none_of(controls_, [&](const Control& other) { return rules_out(other, control); });
    control.widget->setEnabled(is_free);
    if (const std::optional<std::string> value = control.read(); value && is_free)
      arguments[control.option->flag] = *value;
  }
  if (std::exchange(arguments_, arguments) != arguments) Q_EMIT changed();
}

}  // namespace ridgeline::gui
