// A control for each option of a report that the viewer has no other way to give.
#pragma once

#include <QBoxLayout>
#include <QWidget>

#include "analyzer/reports/report_kind.h"

namespace ridgeline::gui {

class OptionControls : public QObject {
  Q_OBJECT

 public:
  // Choices, toggles and required arguments go in `bar`. The others go in `more()`, which starts hidden.
  OptionControls(const ReportOptions& options, QBoxLayout& bar, QObject* parent);

  [[nodiscard]] QWidget* more() const { return more_; }
  // Does nothing unless the report has such a text.
  void set_text(std::string_view flag, const std::string& text);
  [[nodiscard]] const ReportArguments& arguments() const { return arguments_; }

 Q_SIGNALS:
  void changed();

 private:
  struct Control {
    const ReportOption* option;
    QWidget* widget;
    std::function<std::optional<std::string>()> read;
  };

  Control make_control(const ReportOption& option);
  void read_controls();

  std::vector<Control> controls_;
  QWidget* more_ = new QWidget;
  ReportArguments arguments_;
};

}  // namespace ridgeline::gui
