#include "gui/timeline/device_painter.h"

#include "gui/state/theme.h"

namespace ridgeline::gui {

void paint_device_use(QPainter& painter, const Activity& activity, const QRectF& area,
                      const std::function<const GapPicture::Shares*(int)>& causes_at) {
  const auto width = static_cast<int>(activity.busy.size());
  const auto height = static_cast<int>(area.height());
  QImage image(width, height, QImage::Format_ARGB32_Premultiplied);
  image.fill(0);
  const std::array parts{std::pair(&activity.computing, colour_of(Account::compute).rgb()),
                         std::pair(&activity.not_copying, colour_of(Account::communication).rgb()),
                         std::pair(&activity.busy, colour_of(Account::copy).rgb())};
  std::array<QRgb, kIdleCauseNames.size()> cause_colours{};
  for (size_t i = 0; i < cause_colours.size(); ++i) cause_colours.at(i) = colour_of(static_cast<IdleCause>(i)).rgb();
  auto* pixels = reinterpret_cast<QRgb*>(image.bits());
  for (int x = 0; x < width; ++x) {
    int filled = 0;
    const auto fill_to = [&](float share, QRgb colour) {
      // The least work still gets a pixel.
      const int top = std::clamp(qRound(share * static_cast<float>(height)), share > 0 ? 1 : 0, height);
      for (; filled < top; ++filled) pixels[(height - 1 - filled) * width + x] = colour;
    };
    for (const auto& [shares, colour] : parts) fill_to((*shares)[x], colour);
    const GapPicture::Shares* causes = causes_at ? causes_at(x) : nullptr;
    float reached = activity.busy[x];
    for (size_t i = 0; causes != nullptr && i < causes->size(); ++i) {
      if (causes->at(i) > 0) fill_to(reached += causes->at(i) * (1 - activity.busy[x]), cause_colours.at(i));
    }
  }
  painter.drawImage(area, image);
}

}  // namespace ridgeline::gui
