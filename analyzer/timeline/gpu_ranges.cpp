#include "analyzer/timeline/gpu_ranges.h"

#include "analyzer/model/frameworks/registry.h"

namespace ridgeline {
namespace {

constexpr double kPixelsPerLook = 8;
constexpr size_t kMostRangeLevels = 3;
constexpr size_t kMostPassesAtOnce = 64;

// Finds the ranges around launches, which come roughly in order.
class RangeFinder {
 public:
  RangeFinder(const Timeline& timeline, Id process)
      : trace_(timeline.trace()),
        passes_(timeline.outline().awaited_passes),
        last_before_(trace_.database(),
                     fmt::format("SELECT * FROM {} WHERE lane = ? AND start <= ? ORDER BY start DESC, id DESC LIMIT 1",
                                 SliceRow::kTable)) {
    for (const Id lane : trace_.lanes_where([&](const Lane& each, const Track& track) {
           return track.process == process && track.kind == TrackKind::thread &&
                  (each.slice_kinds & bit(SliceKind::range)) != 0;
         }))
      lanes_[trace_.header().lanes[lane].track].push_back({.lane = lane, .duration = 0});
  }

  [[nodiscard]] bool has_any() const { return !lanes_.empty(); }

  // From the outermost.
  std::vector<SliceRow> around_launch_of(const WorkRow& work) {
    std::vector<SliceRow> ranges;
    if (!known(work.launch)) return ranges;
    const Id thread = trace_.header().lanes[work.launch_lane].track;
    const int64_t time_ns = launch_time(work);
    // A backward pass is also inside the ranges of the thread that waits for it.
    const std::span<const AwaitedPassRow> begun(passes_.begin(),
                                                std::ranges::upper_bound(passes_, time_ns, {}, &AwaitedPassRow::start));
    for (const AwaitedPassRow& pass : begun.last(std::min(begun.size(), kMostPassesAtOnce))) {
      if (pass.track == thread && time_ns < pass.end) add_open(pass.waiting_track, time_ns, ranges);
    }
    add_open(thread, time_ns, ranges);
    ranges.resize(std::min(ranges.size(), kMostRangeLevels));
    return ranges;
  }

 private:
  void add_open(Id thread, int64_t time_ns, std::vector<SliceRow>& ranges) {
    const auto found = lanes_.find(thread);
    if (found == lanes_.end()) return;
    for (SliceRow& last : found->second) {
      const auto is_open = [&] { return last.start <= time_ns && time_ns < last.end(); };
      if (!is_open() && last_before_.with(last.lane, time_ns).step()) last = last_before_.row<SliceRow>();
      if (is_open() && known(last.gpu_start_lag) && is_drawn(last.label)) ranges.push_back(last);
    }
  }

  [[nodiscard]] bool is_drawn(Id id) const {
    const Label label = trace_.label(id);
    if (label.kind != SliceKind::range) return false;
    const std::string name = trace_.text(label.name);
    return !means(name, Meaning::step_marker) && !means(name, Meaning::optimizer) && !is_usual_step_name(name);
  }

  const Trace& trace_;
  const std::vector<AwaitedPassRow>& passes_;
  Statement last_before_;
  std::map<Id, std::vector<SliceRow>> lanes_;  // by thread: each one's slice that was last looked at
};

}  // namespace

std::vector<ModelPart> ranges_on_stream(Timeline& timeline, const TrackNode& model, const Viewport& view,
                                        const Wanted* wanted) {
  const Trace& trace = timeline.trace();
  RangeFinder finder(timeline, model.process);
  if (!finder.has_any()) return {};
  const Id lane = model.lanes[0];
  Statement first_from(
      trace.database(),
      fmt::format("SELECT * FROM {} WHERE lane = ? AND start >= ? ORDER BY start, id LIMIT 1", WorkRow::kTable));
  const int64_t pitch_ns = std::max<int64_t>(1, std::llround(kPixelsPerLook * view.ns_per_pixel()));
  const std::optional<EventRef> earlier = timeline.lanes().event_in(lane, {kUnknown, view.time.from}, Order::backward);
  std::vector<ModelPart> parts;
  std::vector<size_t> open;
  int64_t unseen_from_ns = kForever;  // where work begins that was passed over
  for (int64_t next_ns = earlier ? earlier->start : view.time.from; first_from.with(lane, next_ns).step();) {
    const WorkRow work = trace.checked(first_from.row<WorkRow>());
    next_ns = work.start + pitch_ns;
    // The last that would be passed over may be long.
    const std::optional<EventRef> passed = timeline.lanes().event_in(lane, {work.start + 1, next_ns}, Order::backward);
    if (passed && passed->end > next_ns) next_ns = passed->start;
    size_t depth = 0;
    for (const SliceRow& range : finder.around_launch_of(work)) {
      // A range knows the exact extent of its work, but on all streams together.
      if (depth == open.size() || parts[open[depth]].range->id != range.id) {
        open.resize(depth);
        open.push_back(parts.size());
        const int64_t from_ns = std::min(work.start, std::max(range.start + range.gpu_start_lag, unseen_from_ns));
        parts.push_back({{ModelTier::range, static_cast<int>(depth)},
                         {from_ns, from_ns},
                         trace.text(trace.label(range.label).name),
                         wanted != nullptr && wanted->holds(timeline, {.label = range.label}),
                         event_of(work),
                         event_of(range, trace.header())});
      }
      parts[open[depth++]].time.to = std::max(work.end(), std::min(range.start + range.gpu_end_lag, next_ns));
    }
    open.resize(depth);
    unseen_from_ns = passed ? work.end() : kForever;
    if (work.start > view.time.to) break;
  }
  return parts;
}

}  // namespace ridgeline
