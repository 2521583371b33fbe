#include "analyzer/analysis/replay/host_time.h"

#include <set>

namespace ridgeline {
namespace {

constexpr double kShortestWaitNs = 300'000;
constexpr double kShareWithoutRest = 0.9, kLeastShareOfWorker = 0.1;

double busy_ns_of(Id track, const Step& step, const AnalysedExcerpt& events) {
  double busy_ns = 0;
  events.host().samples.for_each_at_work(track, step.host,
                                         [&](const HostSample&, int64_t ns) { busy_ns += static_cast<double>(ns); });
  return busy_ns;
}

void add_feeder(Replay::Feeder feeder, Replay& replay, const Step& step, const AnalysedExcerpt& events) {
  const auto step_ns = static_cast<double>(length_of(step.host));
  for (const Id track : feeder.tracks)
    feeder.ns += busy_ns_of(track, step, events) / static_cast<double>(feeder.tracks.size());
  feeder.sets_pace = feeder.ns >= kShareWithoutRest * step_ns;
  if (feeder.sets_pace) feeder.ns = step_ns;
  if (feeder.ns > 0) replay.feeders.push_back(std::move(feeder));
}

bool is_for_pace(const HostPart& part, const Replay& replay) {
  return part.waiting != nullptr && !part.waits_for_gil() &&
         std::ranges::any_of(replay.feeders, [&](const Replay::Feeder& feeder) {
           return feeder.sets_pace && std::ranges::count(feeder.tracks, part.track) > 0;
         });
}

}  // namespace

void add_feeders(Replay& replay, const Step& step, const AnalysedExcerpt& events) {
  const Header& header = events.header();
  if (!replay.repeats || !has_host_samples(header)) return;
  std::set<int64_t> launching;
  for (const Replay::Segment& segment : replay.segments) {
    if (known(segment.thread)) launching.insert(header.tracks.at(segment.thread).number);
  }
  const auto for_each_wait = [&](const std::function<void(Replay::Segment&, const HostPart&)>& visit) {
    for (Replay::Segment& segment : replay.segments) {
      if (segment.other_ns + segment.loading_ns >= kShortestWaitNs)
        for_each_host_part(events, segment.thread, segment.time, [&](const HostPart& part) { visit(segment, part); });
    }
  };
  std::map<Id, double> waited_ns;
  for_each_wait([&](const Replay::Segment&, const HostPart& part) {
    if (part.waiting != nullptr && !part.waits_for_gil() &&
        header.tracks[part.track].process == events.excerpt.process && part.activity->outermost == nullptr &&
        !launching.contains(header.tracks[part.track].number))
      waited_ns[part.track] += static_cast<double>(part.ns);
  });
  for (const auto& [track, ns] : waited_ns) {
    if (ns >= kLeastShareOfWorker * static_cast<double>(length_of(step.host)))
      add_feeder({{track}}, replay, step, events);
  }
  // A batch may be ready in this step, though the workers hold up the next.
  if (std::ranges::any_of(replay.segments, [](const Replay::Segment& segment) { return segment.loading_ns > 0; })) {
    std::vector<Id> workers = events.host().samples.workers();
    std::erase_if(workers, [&](Id track) {
      return busy_ns_of(track, step, events) < kLeastShareOfWorker * static_cast<double>(length_of(step.host));
    });
    add_feeder({.tracks = workers, .is_loader = true}, replay, step, events);
  }
  for_each_wait([&](Replay::Segment& segment, const HostPart& part) {
    double& ns = part.activity->cause == IdleCause::data_loading ? segment.loading_ns : segment.other_ns;
    if (is_for_pace(part, replay)) ns = std::max(0.0, ns - static_cast<double>(part.ns));
  });
}

void for_each_part(const Replay::Feeder& feeder, const Step& step, const AnalysedExcerpt& events,
                   const std::function<void(const HostPart&)>& visit) {
  static const HostActivity kOutsideOperators;
  double busy_ns = 0;
  for (const Id track : feeder.tracks) busy_ns += busy_ns_of(track, step, events);
  const double scale = feeder.sets_pace ? static_cast<double>(length_of(step.host)) / busy_ns
                                        : 1 / static_cast<double>(feeder.tracks.size());
  for (const Id track : feeder.tracks) {
    events.host().samples.for_each_at_work(track, step.host, [&](const HostSample& sample, int64_t ns) {
      visit({&kOutsideOperators, &sample, track, std::llround(scale * static_cast<double>(ns)), length_of(step.host)});
    });
  }
}

void for_each_part(const Replay::Segment& segment, const Replay& replay, const AnalysedExcerpt& events,
                   const std::function<void(const HostPart&)>& visit) {
  for_each_host_part(events, segment.thread, segment.time, [&](const HostPart& part) {
    if (!is_for_pace(part, replay)) visit(part);
  });
}

}  // namespace ridgeline
