#include "analyzer/export/html/figures.h"

#include "analyzer/base/text.h"
#include "analyzer/export/html/blocks.h"
#include "analyzer/export/markup.h"
#include "analyzer/export/svg.h"
#include "analyzer/reports/charts/colours.h"
#include "analyzer/reports/charts/module_figure.h"
#include "analyzer/reports/charts/step_figure.h"
#include "analyzer/timeline/lane_picture.h"

namespace ridgeline {
namespace {

constexpr size_t kMostBytesOfFigure = 200'000;
constexpr size_t kLongestNameInFigure = 200;

std::string html_of(const RooflineFigure& figure) {
  constexpr size_t kMostPoints = 150;
  std::string html;
  for (RooflineChart chart : figure.charts) {
    if (chart.points.size() > kMostPoints) chart.caption += fmt::format(" Only the {} longest are drawn.", kMostPoints);
    chart.points.resize(std::min(chart.points.size(), kMostPoints));
    const std::string svg = svg_of({chart});
    if (html.size() + svg.size() > kMostBytesOfFigure)
      return html + "<p class=faint>A chart is left out. prof-analyze roofline --svg draws it.</p>\n";
    html += svg;
  }
  return html;
}

std::string html_of(const ModuleFigure& figure) {
  constexpr int kRowHeight = 22;
  const auto percent = [&](int64_t ns) {
    return 100 * static_cast<double>(ns) / static_cast<double>(std::max<int64_t>(figure.gpu_ns, 1));
  };
  std::string boxes;
  int64_t levels = 0;
  for (const ModuleFigure::Box& box : figure.boxes) {
    if (boxes.size() > kMostBytesOfFigure) break;
    levels = std::max(levels, box.depth + 1);
    const std::string share = format_share(length_of(box.ns), figure.gpu_ns);
    boxes += fmt::format(
        R"(<div style="left:{:.2f}%;width:{:.2f}%;top:{}px;background:{}" title="{}: {}, {}">{} {}</div>)"
        "\n",
        percent(box.ns.from), percent(length_of(box.ns)), box.depth * kRowHeight,
        kNameColours.at(hue_without_digits(box.name) % kNameColours.size()), as_markup(box.path, kLongestNameInFigure),
        format_duration(length_of(box.ns)), share, as_markup(box.name, kLongestNameInFigure), share);
  }
  return fmt::format("<div class=flames style=\"height:{}px\">\n{}</div>\n", levels * kRowHeight, boxes);
}

std::string html_of(const StepFigure& figure) {
  constexpr double kLeft = 64;
  constexpr double kPlotWidth = 930;
  constexpr double kPlotHeight = 150;
  constexpr double kWidestBar = 40;
  constexpr size_t kMostBars = 300;
  const std::span<const StepBar> bars = std::span(figure.bars).first(std::min(figure.bars.size(), kMostBars));
  if (bars.size() < 2) return "";
  const int64_t top_ns = top_of_step_chart(bars);
  const double width = std::min(kWidestBar, kPlotWidth / static_cast<double>(bars.size()));
  std::string svg;
  std::map<const char*, std::pair<size_t, std::string>> keys;  // by colour
  for (double x = kLeft; const StepBar& bar : bars) {
    svg += fmt::format("<g{}><title>{}: {}</title>", bar.warm_up.empty() ? "" : " opacity=\"0.45\"",
                       as_markup(bar.title), format_duration(bar.ledger.span_ns()));
    double bottom = kPlotHeight;
    const std::vector<StepPart> parts = parts_of(bar);
    for (size_t i = 0; i < parts.size(); ++i) {
      const double height =
          kPlotHeight * static_cast<double>(parts[i].ns) / static_cast<double>(std::max(top_ns, bar.ledger.span_ns()));
      bottom -= height;
      if (height < 0.1) continue;
      svg += fmt::format(R"(<path d="M{:.1f} {:.1f}h{:.1f}v{:.1f}H{:.1f}" fill="{}"/>)", x, bottom, 0.85 * width,
                         height, x, parts[i].colour);
      if (height >= 1) keys[parts[i].colour] = {i, parts[i].name};
    }
    svg += "</g>\n";
    x += width;
  }
  std::map<size_t, std::string> legend;
  for (const auto& [colour, key] : keys) legend[key.first] += html_of_key(colour, key.second);
  const bool has_warm_up = !std::ranges::all_of(bars, &std::string::empty, &StepBar::warm_up);
  std::string html = fmt::format(
      R"(<svg width="1000" viewBox="0 -8 1000 180" font-size="12"><text x="58" y="4" text-anchor="end">{}</text>)"
      R"(<text x="58" y="150" text-anchor="end">0</text><text x="64" y="167">{} to {}{}</text>{}</svg><p>)",
      format_duration(top_ns), as_markup(bars.front().title), as_markup(bars.back().title),
      has_warm_up ? "; warm-up is paler, and may be shrunk" : "", svg);
  for (const auto& [position, key] : legend) html += key;
  return html + "</p>\n";
}

}  // namespace

std::string html_of_figure(const Figure& figure) {
  if (const auto* steps = dynamic_cast<const StepFigure*>(&figure)) return html_of(*steps);
  if (const auto* modules = dynamic_cast<const ModuleFigure*>(&figure)) return html_of(*modules);
  return html_of(dynamic_cast<const RooflineFigure&>(figure));
}

}  // namespace ridgeline
