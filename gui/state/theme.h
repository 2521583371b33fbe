// The light and dark colours. Widgets take theirs from the application's palette, which is made from these.
#pragma once

#include <QColor>

#include "analyzer/analysis/roofline/bounds.h"
#include "analyzer/steps/step.h"

namespace ridgeline::gui {

enum class ThemeChoice { system, light, dark };

struct Theme {
  QColor window;
  QColor base;
  QColor heading;  // behind a group's row
  QColor rule;
  QColor grid;
  QColor text;
  QColor faint_text;
  QColor accent;
  QColor highlight;  // of the events that a row or a search stands for
  QColor dimmed;     // of the others then
  QColor host;
  std::array<QColor, 2> bands;  // of steps and passes, which take turns
  QColor warning;
  QColor error;
};

void apply_theme(ThemeChoice choice);
ThemeChoice theme_choice();
const Theme& theme();

// charts/colours.h says what they mean.
QColor colour_of_hue(size_t hue);
QColor colour_of(Account account);
QColor colour_of(Bound bound);
QColor colour_of(IdleCause cause);

// Black or white, whichever reads better.
QColor ink_on(const QColor& colour);
QColor translucent(QColor colour, double opacity);

}  // namespace ridgeline::gui
