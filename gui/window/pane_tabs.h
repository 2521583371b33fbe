// A tab bar that is narrow enough to show every pane on a laptop, so that it never scrolls there.
#pragma once

#include <QTabBar>

namespace ridgeline::gui {

class PaneTabs : public QTabBar {
 public:
  PaneTabs() {
    setDocumentMode(true);
    setExpanding(false);
    setFocusPolicy(Qt::TabFocus);
  }

 protected:
  [[nodiscard]] QSize tabSizeHint(int index) const override {
    return {fontMetrics().horizontalAdvance(tabText(index)) + 26, fontMetrics().height() + 11};
  }
};

}  // namespace ridgeline::gui
