#include "gui/state/navigation.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ridgeline::gui {
namespace {

constexpr int64_t kShortestViewNs = 10;
constexpr int kPauseBetweenBurstsMs = 600;

}  // namespace

int64_t Navigation::allowed_span(double ns) const {
  const int64_t longest_ns = whole_.to - whole_.from;
  return ns >= static_cast<double>(longest_ns)
             ? longest_ns
             : std::min(longest_ns, std::max<int64_t>(std::llround(ns), kShortestViewNs));
}

bool Navigation::show(TimeRange view, bool is_step) {
  const int64_t wanted_ns = view.to - view.from;
  const int64_t span = std::min(std::max(wanted_ns, kShortestViewNs), whole_.to - whole_.from);
  const int64_t from = std::clamp(view.from - (span - wanted_ns) / 2, whole_.from, whole_.to - span);
  if (from == view_.from && span == span_ns()) return false;
  if (is_step) earlier_.push_back(view_);
  later_.clear();
  view_ = {from, from + span};
  Q_EMIT moved();
  return true;
}

void Navigation::jump_to(TimeRange view) {
  show(view, true);
  since_glide_.invalidate();
}

void Navigation::glide_to(TimeRange view) {
  if (show(view, !since_glide_.isValid() || since_glide_.hasExpired(kPauseBetweenBurstsMs))) since_glide_.start();
}

void Navigation::pan(double spans) {
  // Rounded away from zero, or a view of a few nanoseconds would never move.
  const auto shift =
      static_cast<int64_t>(std::copysign(std::ceil(std::abs(spans) * static_cast<double>(span_ns())), spans));
  glide_to({view_.from + shift, view_.to + shift});
}

void Navigation::zoom(double factor, double anchor) {
  const double wanted_ns = static_cast<double>(span_ns()) / factor;
  const int64_t span = allowed_span(factor > 1 ? std::floor(wanted_ns) : std::ceil(wanted_ns));
  const int64_t from = view_.from + std::llround(anchor * static_cast<double>(span_ns() - span));
  glide_to({from, from + span});
}

void Navigation::fit(TimeRange time) {
  const int64_t margin = (time.to - time.from) / 10;
  jump_to({time.from - margin, time.to + margin});
}

void Navigation::bring_into_view(TimeRange time) {
  if (length_of(time) > span_ns()) return fit(time);
  const int64_t from = time.from - (span_ns() - length_of(time)) / 2;
  if (time.from < view_.from || time.to > view_.to) jump_to({from, from + span_ns()});
}

void Navigation::step(std::vector<TimeRange>& from, std::vector<TimeRange>& to) {
  if (from.empty()) return;
  to.push_back(std::exchange(view_, from.back()));
  from.pop_back();
  since_glide_.invalidate();
  Q_EMIT moved();
}

}  // namespace ridgeline::gui
