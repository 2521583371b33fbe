#include "gui/timeline/row_layout.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::gui {
namespace {

using Content = TimelineRow::Content;
using Kind = TrackNode::Kind;

constexpr int kPadding = 4;

}  // namespace

// Of many ranks, each starts as one row, so that they can be compared.
RowLayout::RowLayout(const TrackTree& tree, int line_height) : tree_(tree), line_height_(line_height) {
  const bool has_many_ranks = std::ranges::count(tree.nodes, Kind::rank, &TrackNode::kind) > 2;
  for (int64_t node = 0; node < std::ssize(tree.nodes); ++node) {
    if (tree.nodes[node].kind == Kind::seldom_needed || (tree.nodes[node].kind == Kind::rank && has_many_ranks))
      folded_.insert(node);
    if (tree.nodes[node].kind == Kind::steps) pinned_.push_back(node);
  }
}

TimelineRow RowLayout::row_of(int64_t node, int top, double scale) const {
  const TrackNode& own = tree_.nodes[node];
  if (own.kind == Kind::steps)
    return {node, Content::steps, top, line_height_ + kPadding, static_cast<double>(line_height_)};
  if (own.kind == Kind::model) {
    // Its stream follows at once.
    const auto levels = static_cast<int>(levels_of(node).size());
    return {node, Content::model, top, levels * (line_height_ - 1), line_height_ - 1.0, is_folded(node)};
  }
  const Content content = own.kind == Kind::counter                                             ? Content::counter
                          : !own.lanes.empty() && (is_folded(node) || own.kind == Kind::device) ? Content::activity
                          : own.is_group()                                                      ? Content::heading
                                                                                                : Content::lanes;
  const double lines = content == Content::lanes                                 ? static_cast<double>(own.lanes.size())
                       : content == Content::counter || own.kind == Kind::device ? 1.7
                       : content == Content::activity && own.is_group()          ? 1.4
                                                                                 : 1.1;
  const double lane_height = line_height_ * (content == Content::lanes ? std::max(scale, 1 / lines) : 1);
  return {node,        content,        top, static_cast<int>(std::ceil(lines * lane_height)) + kPadding,
          lane_height, is_folded(node)};
}

// Lanes grow thinner if the pinned rows would take more room than this.
int RowLayout::arrange_pinned(int top, int most_height) {
  int bottom = top;
  for (const double scale : {1.0, 0.75, 0.5, 0.3, 0.15, 0.05, 0.0}) {
    rows_.clear();
    bottom = top;
    for (const int64_t node : pinned_) {
      rows_.push_back(row_of(node, bottom, scale));
      if (rows_.back().content == Content::heading) rows_.back().content = Content::activity;
      rows_.back().is_pinned = true;
      bottom = rows_.back().bottom();
    }
    if (bottom - top <= most_height) break;
  }
  return bottom;
}

void RowLayout::arrange(int top, int bottom, int scroll) {
  bottom_ = bottom;
  scrolling_top_ = arrange_pinned(top, (bottom - top) * 3 / 5);
  scrolling_height_ = 0;
  std::vector<bool> hides_children(tree_.nodes.size());
  for (int64_t node = 0; node < std::ssize(tree_.nodes); ++node) {
    const TrackNode& own = tree_.nodes[node];
    const bool is_hidden = known(own.parent) && hides_children[own.parent];
    hides_children[node] = is_hidden || is_folded(node);
    if (is_hidden || (!own.is_group() && is_pinned(node))) continue;
    rows_.push_back(row_of(node, scrolling_top_ + scrolling_height_ - scroll, 1));
    scrolling_height_ += rows_.back().height;
  }
  visible_.clear();
  std::ranges::copy_if(rows_, std::back_inserter(visible_), [&](const TimelineRow& row) {
    return row.top < bottom && (row.is_pinned || row.bottom() + (row.height == 0 ? 1 : 0) > scrolling_top_);
  });
}

std::pair<int, int> RowLayout::visible_lanes(const TimelineRow& row) const {
  if (row.content != Content::lanes) return {};
  const auto position_at = [&](int y) { return (y - row.top_of_lane(0)) / row.lane_height; };
  return {row.is_pinned ? 0 : std::max(0, static_cast<int>(position_at(scrolling_top_))),
          std::min(static_cast<int>(tree_.nodes[row.node].lanes.size()), static_cast<int>(position_at(bottom_)) + 1)};
}

std::optional<TimelineRow> RowLayout::row_at(double y) const {
  const auto found = std::ranges::find_if(visible_, [&](const TimelineRow& row) {
    return y >= row.top && y < row.bottom() && (row.is_pinned || y >= scrolling_top_);
  });
  return found != visible_.end() ? std::optional(*found) : std::nullopt;
}

std::optional<Id> RowLayout::lane_at(double y) const {
  const std::optional<TimelineRow> row = row_at(y);
  if (!row || row->content != Content::lanes) return std::nullopt;
  const std::vector<Id>& lanes = tree_.nodes[row->node].lanes;
  return lanes[std::clamp<int64_t>(static_cast<int64_t>((y - row->top_of_lane(0)) / row->lane_height), 0,
                                   std::ssize(lanes) - 1)];
}

std::optional<RowLayout::Band> RowLayout::band_of(int64_t node, int position) const {
  for (; known(node); node = tree_.nodes[node].parent) {
    const auto row = std::ranges::find(rows_, node, &TimelineRow::node);
    if (row == rows_.end()) continue;
    if (row->content == Content::lanes || row->content == Content::model)
      return Band{row->top_of_lane(position), row->lane_height, row->is_pinned};
    return Band{row->top_of_lane(0), static_cast<double>(row->height - kPadding), row->is_pinned};
  }
  return std::nullopt;
}

std::span<const ModelLevel> RowLayout::levels_of(int64_t node) const {
  const auto found = levels_.find(node);
  if (found == levels_.end()) return {};
  return std::span(found->second).first(is_folded(node) ? 1 : found->second.size());
}

std::optional<ModelLevel> RowLayout::level_at(double y) const {
  const std::optional<TimelineRow> row = row_at(y);
  if (!row || row->content != Content::model) return std::nullopt;
  const std::span<const ModelLevel> levels = levels_of(row->node);
  return levels[std::clamp<int64_t>(static_cast<int64_t>((y - row->top_of_lane(0)) / row->lane_height), 0,
                                    std::ssize(levels) - 1)];
}

bool RowLayout::add_level(int64_t node, ModelLevel level) {
  std::vector<ModelLevel>& levels = levels_[node];
  if (std::ranges::binary_search(levels, level)) return false;
  levels.insert(std::ranges::upper_bound(levels, level), level);
  return true;
}

bool RowLayout::can_fold(int64_t node) const {
  if (tree_.nodes[node].kind == Kind::model) return levels_.contains(node) && levels_.at(node).size() > 1;
  return tree_.nodes[node].is_group() || tree_.nodes[node].lanes.size() > 1;
}

bool RowLayout::is_pinned(int64_t node) const { return std::ranges::count(pinned_, node) > 0; }

void RowLayout::toggle_fold(int64_t node) {
  if (can_fold(node) && folded_.erase(node) == 0) folded_.insert(node);
}

void RowLayout::toggle_pin(int64_t node) {
  if (std::erase(pinned_, node) == 0) pinned_.push_back(node);
}

void RowLayout::fold_groups(bool are_folded) {
  folded_.clear();
  for (int64_t node = 0; are_folded && node < std::ssize(tree_.nodes); ++node) {
    if (!known(tree_.nodes[node].parent) && tree_.nodes[node].is_group()) folded_.insert(node);
  }
}

void RowLayout::unfold_to(Id lane) {
  for (int64_t node = tree_.places.at(lane).node; known(node); node = tree_.nodes[node].parent) {
    folded_.erase(node);
    if (!tree_.nodes[node].is_group() && is_pinned(node)) return;
  }
}

}  // namespace ridgeline::gui
