// Paints what the rows hold. The frame may be of an earlier view; it is then stretched to this one.
#pragma once

#include <QPainter>
#include <QStaticText>

#include "analyzer/timeline/explanations.h"
#include "analyzer/timeline/frame.h"
#include "gui/state/view_state.h"
#include "gui/timeline/row_layout.h"

namespace ridgeline::gui {

// Laying text out costs more than painting it, so each cut of a name is laid out once.
class LabelCache {
 public:
  const QStaticText& of(const std::string& name, double room, const QFont& font);

 private:
  std::map<std::pair<std::string, int>, QStaticText> labels_;
};

// Bars from `zero` to the values, which run from 0 to 1 up `area`. A value of 0 has none.
void paint_bars(QPainter& painter, const std::vector<float>& values, const QRectF& area, const QColor& colour,
                float zero = 0);

// What has been read for the view, or for an earlier one.
struct Pictures {
  Frame frame;
  Marks marks;
  Explanations explanations;
};

// The painter's x is 0 at the start of `view`.
class TrackPainter {
 public:
  TrackPainter(QPainter& painter, const ViewState& state, const Viewport& view, const Pictures& pictures,
               LabelCache& labels);

  void paint(const TimelineRow& row, const RowLayout& layout);

 private:
  [[nodiscard]] QColor colour_of(const Look& look) const;
  [[nodiscard]] QRectF area_of_frame(double top, double height) const;
  [[nodiscard]] QRectF area_of(int64_t from_ns, int64_t to_ns, double top, double height) const;
  void paint_columns(const LanePicture& picture, double top, double height);
  void paint_box(const LanePicture::Box& box, double top, double height);
  void paint_label(const std::string& text, QRectF area, const QColor& ink);
  void paint_marks(const Marks& marks, Id lane, double top, double height);
  void paint_lane(const LanePicture& picture, Id lane, double top, double height);
  void paint_model(const TimelineRow& row, std::span<const ModelLevel> levels);
  void paint_steps(const TimelineRow& row);
  void paint_device(const TimelineRow& row, const Activity& activity);
  void paint_activity(const TimelineRow& row);
  void paint_counter(const TimelineRow& row);

  QPainter& painter_;
  const ViewState& state_;
  const TrackTree& tree_;
  const Viewport& view_;
  const Frame& frame_;
  const Marks& marks_;
  const Explanations& explanations_;
  LabelCache& labels_;
  double text_height_;
  std::vector<QColor> colours_;  // both by look
  std::vector<QRgb> deep_colours_;
};

}  // namespace ridgeline::gui
