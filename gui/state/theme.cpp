#include "gui/state/theme.h"

#include <QApplication>
#include <QPalette>
#include <QToolTip>

#include "analyzer/reports/charts/colours.h"

namespace ridgeline::gui {
namespace {

ThemeChoice chosen = ThemeChoice::system;
bool is_dark = false;

QPalette palette_of(const Theme& colours) {
  QPalette palette(is_dark ? colours.window.lighter(135) : colours.window, colours.window);
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
    palette.setColor(role, colours.text);
    palette.setColor(QPalette::Disabled, role, translucent(colours.faint_text, 0.6));
  }
  palette.setColor(QPalette::Base, colours.base);
  palette.setColor(QPalette::ToolTipBase, colours.window);
  palette.setColor(QPalette::AlternateBase, is_dark ? colours.base.lighter(114) : colours.base.darker(103));
  palette.setColor(QPalette::PlaceholderText, colours.faint_text);
  palette.setColor(QPalette::Highlight, colours.accent);
  palette.setColor(QPalette::HighlightedText, ink_on(colours.accent));
  palette.setColor(QPalette::Link, colours.accent);
  return palette;
}

}  // namespace

const Theme& theme() {
  static const Theme kLight{.window = 0xf3f4f6,
                            .base = 0xffffff,
                            .heading = 0xe9ecf0,
                            .rule = 0xd3d8de,
                            .grid = 0xebedf0,
                            .text = 0x1d2329,
                            .faint_text = 0x5f6b77,
                            .accent = 0x1769c4,
                            .highlight = 0xc2268f,
                            .dimmed = 0xd0d5db,
                            .host = 0x7f96b2,
                            .bands = {0xccd5e0, 0xaab7c7},
                            .warning = 0xffe9a8,
                            .error = 0xffd2cc};
  static const Theme kDark{.window = 0x272b31,
                           .base = 0x1b1e23,
                           .heading = 0x2c3138,
                           .rule = 0x3d444d,
                           .grid = 0x282c33,
                           .text = 0xe3e7ec,
                           .faint_text = 0x9aa5b1,
                           .accent = 0x62a8f5,
                           .highlight = 0xff7ad1,
                           .dimmed = 0x464d56,
                           .host = 0x6f86a3,
                           .bands = {0x465260, 0x5d6c7e},
                           .warning = 0x594614,
                           .error = 0x66261f};
  return is_dark ? kDark : kLight;
}

ThemeChoice theme_choice() { return chosen; }

void apply_theme(ThemeChoice choice) {
  chosen = choice;
  static const bool kIsSystemDark = QApplication::palette().color(QPalette::Window).lightness() < 128;
  is_dark = choice == ThemeChoice::system ? kIsSystemDark : choice == ThemeChoice::dark;
  // The one style that follows a palette everywhere.
  QApplication::setStyle("Fusion");
  QApplication::setPalette(palette_of(theme()));
  // Fusion draws a box's edge darker than the window, which hides an empty one in the dark.
  QPalette of_boxes = palette_of(theme());
  if (is_dark) of_boxes.setColor(QPalette::Base, theme().dimmed);
  QApplication::setPalette(of_boxes, "QCheckBox");
  QToolTip::setPalette(palette_of(theme()));
}

QColor colour_of_hue(size_t hue) {
  return QColor(kNameColours.at(hue % kNameColours.size())).darker(is_dark ? 118 : 100);
}

QColor colour_of(Account account) { return kAccountColours.at(static_cast<size_t>(account)); }

QColor colour_of(IdleCause cause) { return kIdleCauseColours.at(static_cast<size_t>(cause)); }

QColor colour_of(Bound bound) { return kBoundColours.at(static_cast<size_t>(bound)); }

QColor ink_on(const QColor& colour) { return qGray(colour.rgb()) > 125 ? QColor(0x101418) : QColor(Qt::white); }

QColor translucent(QColor colour, double opacity) {
  colour.setAlphaF(static_cast<float>(opacity));
  return colour;
}

}  // namespace ridgeline::gui
