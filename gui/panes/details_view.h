// Everything that is known about what is picked.
#pragma once

#include <QTextBrowser>

#include "gui/state/view_state.h"

namespace ridgeline::gui {

class DetailsView : public QTextBrowser {
 public:
  explicit DetailsView(ViewState& state);

 protected:
  void changeEvent(QEvent* event) override;

 private:
  void write();
  void write(const Details::Section& section, QTextCursor& cursor);
  void write(const SourceLines& source, QTextCursor& cursor);

  ViewState& state_;
  std::vector<EventRef> links_;
};

}  // namespace ridgeline::gui
