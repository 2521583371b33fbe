// The timeline: it asks for the frames that its rows need, and paints them.
#pragma once

#include <QScrollBar>
#include <QTimer>
#include <QWidget>

#include "gui/timeline/track_painter.h"

namespace ridgeline::gui {

class TimelineView : public QWidget {
  Q_OBJECT

 public:
  explicit TimelineView(ViewState& state);

  [[nodiscard]] ViewState& state() const { return state_; }
  [[nodiscard]] const RowLayout& rows() const { return rows_; }
  [[nodiscard]] const Frame& frame() const { return pictures_.frame; }
  [[nodiscard]] const Marks& marks() const { return pictures_.marks; }
  [[nodiscard]] const Explanations& explanations() const { return pictures_.explanations; }
  // Its x counts from `names_width`.
  [[nodiscard]] Viewport viewport() const;
  [[nodiscard]] int names_width() const { return names_width_; }
  [[nodiscard]] int ruler_height() const { return fontMetrics().height() + 10; }
  [[nodiscard]] QScrollBar& scroll_bar() const { return *scroll_bar_; }

  // What is drawn there; nothing outside the rows.
  [[nodiscard]] std::optional<Spot> spot_at(const QPointF& point) const;
  // Where the pointer is, from 0 to 1 across the view; the middle if it is elsewhere.
  [[nodiscard]] double anchor() const;

  void set_pointer(const std::optional<QPointF>& pointer) { pointer_ = pointer; }
  void set_names_width(int width);
  void change_rows(const std::function<void(RowLayout&)>& change);
  void set_hovered_row(const std::optional<TimelineRow>& row);
  // A range that is still being dragged.
  void set_draft_range(const std::optional<TimeRange>& range);

 Q_SIGNALS:
  void plot_moved(int left, int width);
  // The frame of the present view has been painted.
  void painted();
  void explained();
  // Over the row of this node, which may be unknown.
  void menu_wanted(const QPoint& on_screen, int64_t node);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  void arrange();
  void ask_for_frame();
  void show_frame(Frame frame);
  void ask_for_explanations();
  void ask_for_marks(std::vector<Id> lanes);
  void scroll_to(Id lane);

  ViewState& state_;
  RowLayout rows_;
  QScrollBar* scroll_bar_;
  int names_width_;
  Pictures pictures_;
  LabelCache labels_;
  bool is_frame_due_ = false;
  bool is_highlight_new_ = false;
  QTimer patience_;  // with a frame, before the last one is stretched in its place
  QTimer rest_;      // of the view, before its events are read to explain them
  std::optional<QPointF> pointer_;
  std::optional<TimelineRow> hovered_;
  std::optional<TimeRange> draft_range_;
};

}  // namespace ridgeline::gui
