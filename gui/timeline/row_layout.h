// Where each row of the timeline lies, given what is folded, pinned and scrolled.
#pragma once

#include <optional>
#include <set>

#include "analyzer/timeline/model_rows.h"

namespace ridgeline::gui {

struct TimelineRow {
  enum class Content { heading, activity, lanes, counter, model, steps };

  int64_t node = kUnknown;
  Content content = Content::heading;
  int top = 0;  // in the widget
  int height = 0;
  double lane_height = 0;
  bool is_folded = false;
  bool is_pinned = false;

  [[nodiscard]] int bottom() const { return top + height; }
  [[nodiscard]] double top_of_lane(int position) const { return top + 2 + position * lane_height; }
};

class RowLayout {
 public:
  RowLayout(const TrackTree& tree, int line_height);

  // The rows lie between `top` and `bottom`: the pinned ones, then the others, moved up by `scroll`.
  void arrange(int top, int bottom, int scroll);
  [[nodiscard]] const std::vector<TimelineRow>& visible() const { return visible_; }
  [[nodiscard]] int scrolling_top() const { return scrolling_top_; }
  [[nodiscard]] int scrolling_height() const { return scrolling_height_; }
  // The positions of its lanes that are in view, as a half-open range.
  [[nodiscard]] std::pair<int, int> visible_lanes(const TimelineRow& row) const;

  [[nodiscard]] std::optional<TimelineRow> row_at(double y) const;
  [[nodiscard]] std::optional<Id> lane_at(double y) const;
  struct Band {
    double top;
    double height;
    bool is_pinned;
  };
  // Of the lane, or of the folded row that hides it. It may be out of view.
  [[nodiscard]] std::optional<Band> band_of(Id lane) const {
    return band_of(tree_.places.at(lane).node, tree_.places.at(lane).position);
  }
  [[nodiscard]] std::optional<Band> band_of(int64_t node, int position) const;

  // A model's row has the levels that it has needed so far, so that it stays still while the view moves.
  [[nodiscard]] std::span<const ModelLevel> levels_of(int64_t node) const;
  [[nodiscard]] std::optional<ModelLevel> level_at(double y) const;
  // Returns whether it is new.
  bool add_level(int64_t node, ModelLevel level);

  [[nodiscard]] bool can_fold(int64_t node) const;
  [[nodiscard]] bool is_folded(int64_t node) const { return folded_.contains(node); }
  [[nodiscard]] bool is_pinned(int64_t node) const;
  // Arrange again after any of these.
  void toggle_fold(int64_t node);
  void toggle_pin(int64_t node);
  void fold_groups(bool are_folded);
  void unfold_to(Id lane);

 private:
  [[nodiscard]] TimelineRow row_of(int64_t node, int top, double scale) const;
  int arrange_pinned(int top, int most_height);

  const TrackTree& tree_;
  int line_height_;
  std::set<int64_t> folded_;
  std::vector<int64_t> pinned_;
  std::map<int64_t, std::vector<ModelLevel>> levels_;
  std::vector<TimelineRow> rows_;  // the pinned first
  std::vector<TimelineRow> visible_;
  int scrolling_top_ = 0;
  int scrolling_height_ = 0;
  int bottom_ = 0;
};

}  // namespace ridgeline::gui
