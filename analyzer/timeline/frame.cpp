#include "analyzer/timeline/frame.h"

#include "analyzer/base/text.h"

namespace ridgeline {
namespace {

double density_of(const Span& span, int64_t busy_ns) {
  return span.end > span.start ? static_cast<double>(busy_ns) / static_cast<double>(span.end - span.start) : 0;
}

class LanePainter {
 public:
  LanePainter(Timeline& timeline, const FrameRequest& request, std::vector<Look>& looks)
      : timeline_(timeline), request_(request), view_(request.view), looks_(looks) {}

  LanePicture picture_of(Id lane) {
    LanePicture picture;
    auto& known_looks = positions_[timeline_.trace().header().track_of(lane).device];
    const auto shortest_box_ns = static_cast<int64_t>(kNarrowestBox * view_.ns_per_pixel());
    timeline_.lanes().for_each_span(lane, view_.time, view_.level(), [&](const Span& span) {
      if (span.end < view_.time.from || span.start > view_.time.to) return;
      const auto [entry, is_new] = known_looks.try_emplace(span.subject, looks_.size());
      if (is_new) looks_.push_back(look_as_requested(timeline_.subject_of(lane, span.subject)));
      const size_t look = entry->second;
      const bool is_wide = span.count == 1 && span.end - span.start > shortest_box_ns;
      if (is_wide || (looks_[look].is_mark && has_room_for_mark(picture, span)))
        return picture.boxes.push_back({span.start, span.end, look});
      picture.add_to_columns(view_, {span.start, span.end, look}, density_of(span, span.busy_ns));
    });
    return picture;
  }

  std::map<ModelLevel, LanePicture> picture_of(const TrackNode& model) {
    std::map<ModelLevel, LanePicture> levels;
    for (const ModelPart& part : model_parts(timeline_, model, view_, request_.highlight.get())) {
      const auto [entry, is_new] =
          model_looks_.try_emplace({part.name, part.level.tier, part.is_wanted}, looks_.size());
      if (is_new) looks_.push_back(look_of(part));
      const LanePicture::Box box{part.time.from, part.time.to, entry->second};
      LanePicture& picture = levels[part.level];
      static_cast<double>(length_of(part.time)) > kNarrowestBox* view_.ns_per_pixel()
          ? picture.boxes.push_back(box)
          : picture.add_to_columns(view_, box, 1);
    }
    return levels;
  }

 private:
  [[nodiscard]] bool has_room_for_mark(const LanePicture& picture, const Span& span) const {
    constexpr double kWidthOfMark = 8;
    return picture.boxes.empty() || view_.x_of(span.start) - view_.x_of(picture.boxes.back().end) > kWidthOfMark;
  }

  [[nodiscard]] Look look_as_requested(const Subject& subject) const {
    Look look = look_of(timeline_, subject);
    look.is_highlighted = request_.highlight && request_.highlight->holds(timeline_, subject);
    if (const RooflineRow* row = request_.roofline ? request_.roofline->row_of(subject) : nullptr)
      look.bound = row->verdict.bound;
    return look;
  }

  Timeline& timeline_;
  const FrameRequest& request_;
  const Viewport& view_;
  std::vector<Look>& looks_;
  std::map<Id, std::unordered_map<SubjectCode, size_t>> positions_;  // by device; kUnknown for the host
  std::map<std::tuple<std::string, ModelTier, bool>, size_t> model_looks_;
};

std::vector<std::optional<CounterPicture::Column>> counter_columns(Timeline& timeline, Id lane, const Viewport& view) {
  std::vector<std::optional<CounterPicture::Column>> columns(view.width);
  std::vector<double> covered(view.width);
  const auto add = [&](int64_t from_ns, int64_t to_ns, const CounterPicture::Column& values) {
    spread(view, from_ns, to_ns, [&](int x, double share) {
      CounterPicture::Column& column = columns[x] ? *columns[x] : columns[x].emplace(values);
      column.least = std::min(column.least, values.least);
      column.most = std::max(column.most, values.most);
      covered[x] += share;
      if (share > 0) column.mean += (values.mean - column.mean) * share / covered[x];
    });
  };
  std::optional<Samples> previous;
  const auto hold_until = [&](int64_t time_ns) {
    if (previous && time_ns > previous->end)
      add(previous->end, time_ns, {previous->last, previous->last, previous->last});
  };
  timeline.lanes().for_each_samples(lane, view.time, view.level(), [&](const Samples& samples) {
    hold_until(samples.start);
    add(samples.start, samples.end, {samples.least, samples.mean, samples.most});
    previous = samples;
  });
  hold_until(timeline.outline().time.to);
  return columns;
}

CounterPicture counter_picture(Timeline& timeline, const TrackNode& node, const Viewport& view) {
  CounterPicture picture{.columns = counter_columns(timeline, node.lanes[0], view)};
  timeline.lanes().for_each_samples(node.lanes[0], {}, kCoarsestLevel, [&](const Samples& samples) {
    picture.least = std::min(picture.least, samples.least);
    picture.most = std::max(picture.most, samples.most);
  });
  if (!known(node.validity)) return picture;
  const auto intervals = counter_columns(timeline, node.validity, view);
  for (size_t x = 0; x < intervals.size(); ++x) {
    if (!intervals[x] || intervals[x]->most == 0) picture.columns[x].reset();
  }
  return picture;
}

}  // namespace

Look look_of(const ModelPart& part) {
  const Look::Paint paint = part.level.tier != ModelTier::pass                             ? Look::Paint::by_name
                            : part.name == kPassNames[static_cast<size_t>(Pass::backward)] ? Look::Paint::other_pass
                                                                                           : Look::Paint::pass;
  return {.name = printable(part.name),
          .hue = hue_without_digits(part.name),
          .paint = paint,
          .is_highlighted = part.is_wanted};
}

Look look_of(Timeline& timeline, const Subject& subject) {
  Look look{timeline.short_name(subject)};
  if (subject.is_work()) {
    // A kernel's digits tell it from its siblings.
    look.hue = std::hash<std::string>{}(look.name);
    const Account account = timeline.account_of(subject.config);
    if (account != Account::compute)
      look.paint = account == Account::copy ? Look::Paint::copy : Look::Paint::communication;
  } else {
    const Label label = timeline.trace().label(subject.label);
    look.hue = hue_without_digits(look.name);
    look.is_mark = label.kind == SliceKind::mark;
    if (const std::string state = label.kind == SliceKind::sample ? timeline.trace().text(label.category) : "";
        !state.empty() && state != kThreadStateNames[static_cast<size_t>(ThreadState::running)]) {
      look.paint = Look::Paint::waiting;
      if (look.name != state) look.name += " (" + printable(state) + ")";
    }
  }
  return look;
}

Activity activity_of(Timeline& timeline, const TrackNode& node, const Viewport& view) {
  // Very many lanes are read more coarsely, so that their sum stays quick.
  constexpr size_t kLanesReadFinely = 128;
  const int level = view.level() + std::min(5, static_cast<int>(std::bit_width(node.lanes.size() / kLanesReadFinely)));
  const size_t device_width = node.devices > 0 ? view.width : 0;
  Activity activity{std::vector<float>(view.width), std::vector<float>(device_width), std::vector<float>(device_width)};
  for (const Id lane : node.lanes) {
    timeline.lanes().for_each_span(lane, view.time, level, [&](const Span& span) {
      // What is left of each piece of work after its overlap adds up to its device's busy time.
      const int64_t overlap_ns = node.devices > 0 ? std::min(span.overlap_ns, span.busy_ns) : 0;
      const bool is_single = span.count == 1;
      const double density = is_single ? 1 : density_of(span, span.busy_ns - overlap_ns);
      spread(view, span.start + (is_single ? overlap_ns : 0), span.end, [&](int x, double share) {
        activity.busy[x] = std::max(kLeastCoverage, activity.busy[x] + static_cast<float>(share * density));
      });
      const Account account = node.devices > 0 ? timeline.account_of(span.subject) : Account::copy;
      if (account == Account::copy) return;
      spread(view, span.start, span.end, [&](int x, double share) {
        const auto own =
            std::max(kLeastCoverage, static_cast<float>(is_single ? share : share * density_of(span, span.busy_ns)));
        activity.not_copying[x] += own;
        if (account == Account::compute) activity.computing[x] += own;
      });
    });
  }
  const float full =
      node.devices > 0 ? static_cast<float>(node.devices) : std::max(1.0F, std::ranges::max(activity.busy));
  for (float& value : activity.busy) value = std::min(1.0F, value / full);
  // As in a step's ledger, an instant goes to computing first, and then to communication.
  for (std::vector<float>* part : {&activity.computing, &activity.not_copying}) {
    for (size_t x = 0; x < device_width; ++x) (*part)[x] = std::min(activity.busy[x], (*part)[x] / full);
  }
  return activity;
}

Frame frame_of(Timeline& timeline, const FrameRequest& request) {
  const std::vector<TrackNode>& nodes = timeline.outline().tree.nodes;
  Frame frame{request.view};
  LanePainter painter(timeline, request, frame.looks);
  for (const Id lane : request.lanes) frame.lanes[lane] = painter.picture_of(lane);
  for (const int64_t node : request.activities)
    frame.activities[node] = activity_of(timeline, nodes.at(node), request.view);
  for (const int64_t node : request.counters)
    frame.counters[node] = counter_picture(timeline, nodes.at(node), request.view);
  for (const int64_t node : request.models) frame.models[node] = painter.picture_of(nodes.at(node));
  if (request.has_steps) frame.steps = step_boxes(timeline, request.view);
  return frame;
}

}  // namespace ridgeline
