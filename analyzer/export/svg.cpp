#include "analyzer/export/svg.h"

#include <fmt/format.h>

#include "analyzer/export/markup.h"
#include "analyzer/reports/charts/colours.h"
#include "analyzer/reports/charts/drawing.h"

namespace ridgeline {
namespace {

constexpr double kWidth = 1000;
constexpr double kHeight = 660;

// Each in the order of its enumeration in Drawing.
constexpr std::array kLineStyles{R"(stroke="#e4e4e4")", R"(stroke="#222" stroke-width="1.6")",
                                 R"(stroke="#222" stroke-width="1.2" stroke-dasharray="6 4")",
                                 R"(stroke="#999" stroke-width="0.7")"};
constexpr std::array kTextStyles{"", R"( font-size="16" font-weight="bold")", R"( fill="#555")",
                                 R"( font-weight="bold")"};
constexpr std::array kAnchors{"start", "middle", "end"};

std::string elements_of(const Drawing& drawing) {
  std::string out;
  for (const Drawing::Line& line : drawing.lines) {
    out += fmt::format("<line x1=\"{:.1f}\" y1=\"{:.1f}\" x2=\"{:.1f}\" y2=\"{:.1f}\" {}/>\n", line.x1, line.y1,
                       line.x2, line.y2, kLineStyles.at(static_cast<size_t>(line.style)));
  }
  for (const Drawing::Dot& dot : drawing.dots) {
    out += fmt::format(
        R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}" fill="{}" fill-opacity="0.65" stroke="white" stroke-width="0.7">)"
        "<title>{}</title></circle>\n",
        dot.x, dot.y, dot.radius, kBoundColours.at(static_cast<size_t>(dot.bound)), as_markup(dot.details));
  }
  // Outlined, so that lines do not run through them.
  out += "<g stroke=\"white\" stroke-width=\"3\" paint-order=\"stroke\">\n";
  for (const Drawing::Text& text : drawing.texts) {
    const std::string turn = text.degrees != 0 ? fmt::format(R"svg( transform="rotate({:.1f} {:.1f} {:.1f})")svg",
                                                             text.degrees, text.x, text.y)
                                               : "";
    out += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\"{}{}>{}</text>\n", text.x, text.y,
                       kAnchors.at(static_cast<size_t>(text.anchor)), kTextStyles.at(static_cast<size_t>(text.style)),
                       turn, as_markup(text.words));
  }
  return out + "</g>\n";
}

}  // namespace

std::string svg_of(const std::vector<RooflineChart>& charts) {
  const double height = kHeight * static_cast<double>(charts.size());
  const std::string svg =
      fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
                  R"(font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#222">)"
                  "\n<rect width=\"{0}\" height=\"{1}\" fill=\"white\"/>\n",
                  kWidth, height);
  return svg + elements_of(drawing_of(charts, kWidth, height)) + "</svg>\n";
}

}  // namespace ridgeline
