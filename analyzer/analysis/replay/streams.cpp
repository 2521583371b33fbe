#include "analyzer/analysis/replay/streams.h"

#include "analyzer/base/json.h"
#include "analyzer/base/stable_sort.h"
#include "analyzer/store/distribution.h"

namespace ridgeline {
namespace {

constexpr double kUsualGapNs = 1000;
constexpr int64_t kLongestGapNs = 500'000;
constexpr size_t kMostEarlierWork = 20'000;
constexpr int kMostStepsBack = 4;

Replay::Engine engine_of(const WorkRole& role) {
  if (role.account == Account::communication) return Replay::Engine::communication;
  if (role.config.direction == Direction::htod) return Replay::Engine::upload;
  return role.config.direction == Direction::dtoh ? Replay::Engine::download : Replay::Engine::compute;
}

void share_engines(Replay& replay) {
  std::vector<Replay::Segment*> by_start;
  for (Replay::Segment& segment : replay.segments) {
    if (segment.work != nullptr) by_start.push_back(&segment);
  }
  sort_stably(by_start, {}, [](const Replay::Segment* segment) { return running_from(*segment->work); });
  std::map<Replay::Engine, int64_t> free_ns;
  for (Replay::Segment* segment : by_start) {
    const WorkRow& work = *segment->work;
    int64_t& free = free_ns.try_emplace(segment->engine, kUnknown).first->second;
    const int64_t alone_ns = length_of({std::max(free, running_from(work)), work.end()});
    segment->share_of_engine = static_cast<double>(alone_ns) / std::max(1.0, segment->device_ns);
    free = std::max(free, work.end());
  }
}

}  // namespace

StepStreams::StepStreams(const Trace& trace, const Step& step, const AnalysedExcerpt& events)
    : trace_(trace), step_(step), events_(events) {
  const auto add = [&](const WorkRow& work, bool is_earlier) {
    const Id track = trace.header().lanes.at(work.lane).track;
    if (trace.header().tracks[track].device != step.device || (is_earlier && work.end() <= step.host.from)) return;
    Stream& stream = streams_[track];
    places_[&work] = {&stream, std::ssize(stream.work)};
    stream.work.push_back(&work);
    by_end_.push_back(&work);
    is_earlier ? static_cast<void>(++stream.earlier) : own_.push_back(&work);
  };
  const std::span<const WorkRow> earlier = events.excerpt.work_launched_in({kUnknown, step.host.from});
  for (const WorkRow& work : earlier.last(std::min(earlier.size(), kMostEarlierWork))) add(work, true);
  for (const WorkRow& work : events.excerpt.work_launched_in(step.host)) add(work, false);
  sort_stably(by_end_, {}, &WorkRow::end);
  for (auto& [track, stream] : streams_) {
    if (streams_.size() > 1 && stream.earlier == 0) find_stride(stream);
  }
}

// With two sets of buffers, a stream may serve every second step.
void StepStreams::find_stride(Stream& stream) const {
  const WorkRow& last = *stream.work.back();
  trace_.scan_last_before<WorkRow>({last.lane}, step_.host.from, [&](const WorkRow& before) {
    const auto period_ns = static_cast<double>(std::max<int64_t>(length_of(step_.host), 1));
    const double steps = static_cast<double>(launch_time(last) - launch_time(before)) / period_ns;
    stream.stride = std::llround(std::clamp<double>(steps, 1, kMostStepsBack));
  });
}

std::vector<const WorkRow*> StepStreams::last_done(int64_t launched_ns, int64_t ended_ns) const {
  std::vector<const WorkRow*> found;
  for (const auto& [track, stream] : streams_) {
    const auto end = std::ranges::partition_point(
        stream.work, [&](const WorkRow* work) { return launch_time(*work) <= launched_ns && work->end() <= ended_ns; });
    if (end != stream.work.begin()) found.push_back(end[-1]);
  }
  return found;
}

bool StepStreams::is_last_launched(const WorkRow& work, int64_t time_ns) const {
  const auto [stream, position] = places_.at(&work);
  return position + 1 == std::ssize(stream->work) || launch_time(*stream->work[position + 1]) > time_ns;
}

std::optional<Replay::Link> StepStreams::link_to(const WorkRow& work) const { return link_to(places_.at(&work)); }

std::optional<Replay::Link> StepStreams::link_to(Place place) const {
  const int64_t count = std::ssize(place.stream->work) - place.stream->earlier;
  if (count == 0) return std::nullopt;
  const int64_t steps_back = (std::max<int64_t>(0, place.stream->earlier - place.position) + count - 1) / count;
  return Replay::Link{segments_.at(place.stream->work.at(place.position + steps_back * count)), true,
                      static_cast<int>(std::min<int64_t>(steps_back * place.stream->stride, kMostStepsBack))};
}

const StepStreams::Stream* StepStreams::stream_numbered(int64_t number) const {
  const auto found =
      std::ranges::find(streams_, number, [&](const auto& each) { return trace_.header().tracks[each.first].number; });
  return found != streams_.end() ? &found->second : nullptr;
}

// Correlation ids rise with the calls, so they tell which work came before an event and which after a wait.
void StepStreams::add_recorded_waits(Replay& replay) const {
  const auto first_after = [](const Stream& stream, int64_t correlation) {
    return std::ranges::upper_bound(stream.work, correlation, {}, &WorkRow::correlation) - stream.work.begin();
  };
  for (const SliceRow& slice : events_.excerpt.slices_starting_in(step_.host)) {
    const SliceKind kind = events_.roles.of(slice).kind;
    if (slice.numbers[kEventIndex] < 0 || (kind != SliceKind::call && kind != SliceKind::generic)) continue;
    const std::string text = trace_.text(slice.arguments);
    if (text.find(kAwaitedStreamKey) == std::string::npos) continue;
    const Json arguments = parsed_json(with_numbers(text, slice.numbers));
    const Stream* waiting = stream_numbered(number_of(member(arguments, "stream")));
    const Stream* awaited = stream_numbered(number_of(member(arguments, kAwaitedStreamKey)));
    const int64_t correlation = number_of(member(arguments, "correlation"));
    if (waiting == nullptr || awaited == nullptr || waiting == awaited || !known(correlation)) continue;
    std::optional<Replay::Link> link = link_to({awaited, first_after(*awaited, slice.numbers[kEventIndex]) - 1});
    int64_t position = std::max(waiting->earlier, first_after(*waiting, correlation));
    if (!link || waiting->earlier == std::ssize(waiting->work)) continue;
    // It then holds back the first work of the next step.
    if (position == std::ssize(waiting->work)) position = waiting->earlier, ++link->steps_back;
    replay.segments[segments_.at(waiting->work[position])].awaits.push_back(*link);
  }
}

void StepStreams::connect(Replay::Segment& segment, double usual_latency_ns) const {
  const WorkRow& work = *segment.work;
  const auto [stream, position] = places_.at(&work);
  const int64_t start_ns = running_from(work);
  const int64_t launched_ns = known(work.launch) ? launch_time(work) + work.launch_duration : step_.host.from;
  int64_t free_ns = position > 0 ? stream->work[position - 1]->end() : kUnknown;
  auto next = std::ranges::upper_bound(by_end_, start_ns + kSkewOfStreamsNs, {}, &WorkRow::end);
  while (next != by_end_.begin() && running_from(*next[-1]) >= start_ns) --next;
  if (const int64_t ready_ns = std::max(free_ns, launched_ns);
      start_ns - ready_ns > kShortestDelayNs && next != by_end_.begin()) {
    const WorkRow& other = *next[-1];
    if (other.end() > ready_ns && start_ns - other.end() < kSlowestSignalNs) {
      const std::optional<Replay::Link> link = link_to(other);
      if (link && std::ranges::count(segment.awaits, *link) == 0) segment.awaits.push_back(*link);
      free_ns = other.end();
    }
  }
  // A call that blocks returns only after its work.
  const bool was_queued =
      free_ns > launched_ns || (free_ns > launch_time(work) && start_ns - free_ns < kSlowestSignalNs);
  segment.follows = link_to({stream, position - 1});
  // A longer gap or delay is a wait for something that the trace does not show, and the replay then falls short.
  const auto gap_ns = static_cast<double>(known(free_ns) ? std::min(start_ns - free_ns, kLongestGapNs) : 0);
  segment.gap_ns = was_queued ? gap_ns : std::clamp(gap_ns, 0.0, kUsualGapNs);
  const double longest_ns =
      static_cast<double>(value_or(work.launch_duration, 0) + kSlowestSignalNs) + 10 * usual_latency_ns;
  const auto lead_ns = static_cast<double>(std::max<int64_t>(0, start_ns - launch_time(work)));
  segment.latency_ns = std::min(lead_ns, was_queued ? usual_latency_ns : longest_ns);
}

void StepStreams::connect(Replay& replay) const {
  Distribution latencies;
  int64_t free_ns = step_.time.from;
  for (const WorkRow* work : own_) {
    if (known(work->launch) && launch_time(*work) > free_ns)
      latencies.add(std::max<int64_t>(0, work->launch_lead), Precision::exact);
    free_ns = std::max(free_ns, work->end());
  }
  const double usual_latency_ns = latencies.median().value_or(static_cast<double>(events_.cost.launch_ns()));
  if (streams_.size() > 1) add_recorded_waits(replay);
  for (Replay::Segment& segment : replay.segments) {
    if (segment.work == nullptr) continue;
    segment.engine = engine_of(events_.roles.of(*segment.work));
    segment.device_ns = static_cast<double>(segment.work->running_ns());
    connect(segment, usual_latency_ns);
  }
  share_engines(replay);
}

}  // namespace ridgeline
