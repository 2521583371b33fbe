#include "analyzer/analysis/replay/replay.h"

#include <algorithm>
#include <numeric>

namespace ridgeline {
namespace {

using Link = Replay::Link;
using Kind = Replay::PathPart::Kind;

constexpr int kTurnsToSettle = 8;
// Double buffering makes two steps take turns.
constexpr int kTurnsMeasured = 2;
constexpr size_t kEngines = static_cast<size_t>(Replay::Engine::download) + 1;

class Player {
 public:
  explicit Player(const Replay& replay)
      : replay_(replay), turns_(replay.repeats ? kTurnsToSettle : 1), ends_(2 * replay.segments.size() * turns_) {
    for (int turn = 0; turn < turns_; ++turn) {
      for (const Link& node : replay.order) ends_[place_of(node, turn)] = end_of(node, turn, [](auto&&...) {});
    }
  }

  // Of the node that takes longest to come round again.
  [[nodiscard]] std::pair<double, Link> period() const {
    std::tuple<double, double, const Link*> longest{0, 0, replay_.order.data()};
    for (const Link& node : replay_.order) {
      const double end = ends_[place_of(node, turns_ - 1)];
      const double ns = turns_ > 1 ? (end - ends_[place_of(node, turns_ - 1 - kTurnsMeasured)]) / kTurnsMeasured
                                   : end - replay_.backlog_ns;
      longest = std::max(longest, {std::round(ns), end, &node});
    }
    return {std::get<0>(longest), *std::get<2>(longest)};
  }

  // Backward from the end of a node.
  [[nodiscard]] std::vector<Replay::PathPart> path_to(Link node, double ns) const {
    std::vector<Replay::PathPart> path;
    const auto add = [&](Kind kind, const Link& of, double part_ns) {
      if (std::min(ns, part_ns) > 0) path.push_back({kind, &replay_.segments[of.segment], std::min(ns, part_ns)});
      ns -= part_ns;
    };
    for (int turn = turns_ - 1; ns > 0 && turn >= 0;) {
      std::optional<Link> cause;
      Kind kind = Kind::host;
      double delay_ns = 0;
      end_of(node, turn, [&](const Link& link, Kind its_kind, double its_ns) {
        std::tie(cause, kind, delay_ns) = std::tuple(link, its_kind, its_ns);
      });
      const Replay::Segment& segment = replay_.segments[node.segment];
      if (node.is_work) add(Kind::work, node, segment.device_ns);
      add(kind, node, cause || node.is_work ? delay_ns : segment.host_ns());
      if (!cause) break;
      node = *cause;
      turn -= cause->steps_back;
    }
    return path;
  }

 private:
  [[nodiscard]] size_t place_of(const Link& node, int turn) const {
    return 2 * (turn * replay_.segments.size() + node.segment) + (node.is_work ? 1 : 0);
  }

  // `on_cause` last gets what holds the node back most.
  template <class OnCause>
  double end_of(const Link& node, int turn, const OnCause& on_cause) const {  // NOLINT(modernize-use-nodiscard)
    const Replay::Segment& segment = replay_.segments[node.segment];
    double ready = node.is_work ? replay_.backlog_ns : segment.host_ns();
    const auto wait_for = [&](const Link& link, Kind kind, double delay_ns) {
      if (link.steps_back > turn) return;
      const double time = ends_[place_of(link, turn - link.steps_back)] + delay_ns;
      if (time < ready) return;
      ready = time;
      on_cause(link, kind, delay_ns);
    };
    if (!node.is_work) {
      for (const Link& link : segment.after) wait_for(link, Kind::host, segment.host_ns());
      if (segment.wait == nullptr) return ready;
      for (const Link& link : segment.awaited) wait_for(link, Kind::host, 0);
      return ready;
    }
    wait_for({node.segment}, Kind::latency, segment.latency_ns);
    for (const Link& link : segment.awaits) wait_for(link, Kind::gap, segment.gap_ns);
    if (segment.follows) wait_for(*segment.follows, Kind::gap, segment.gap_ns);
    return ready + segment.device_ns;
  }

  const Replay& replay_;
  int turns_;
  std::vector<double> ends_;
};

std::pair<double, Replay::Engine> busiest_engine(const Replay& replay) {
  std::array<double, kEngines> busy{};
  for (const Replay::Segment& segment : replay.segments)
    busy.at(static_cast<size_t>(segment.engine)) += segment.device_ns * segment.share_of_engine;
  const auto* most = std::ranges::max_element(busy);
  return {*most, static_cast<Replay::Engine>(most - busy.data())};
}

}  // namespace

double Replay::step_ns() const {
  double ns = std::max(Player(*this).period().first, busiest_engine(*this).first);
  for (const Feeder& feeder : feeders) ns = std::max(ns, feeder.ns);
  return ns;
}

std::vector<Replay::PathPart> Replay::critical_path() const {
  // An engine that is this busy decides the step, whichever chain happens to be the longest.
  constexpr double kSaturated = 0.95;
  const Player player(*this);
  const double ns = player.period().first;
  const Link last = player.period().second;
  const auto [busy_ns, engine] = busiest_engine(*this);
  if (const auto feeder = std::ranges::max_element(feeders, {}, &Feeder::ns);
      feeder != feeders.end() && feeder->ns > std::max(ns, busy_ns))
    return {{Kind::feeder, nullptr, feeder->ns, &*feeder}};
  const auto is_elsewhere = [&, &busiest = engine](const Segment& segment) {
    return segment.engine != busiest && segment.device_ns > (1 - kSaturated) * ns;
  };
  if (ns >= busy_ns && (busy_ns < kSaturated * ns || std::ranges::none_of(segments, is_elsewhere)))
    return player.path_to(last, ns);
  std::vector<PathPart> path;
  for (const Segment& segment : segments) {
    if (segment.work != nullptr && segment.engine == engine)
      path.push_back({Kind::work, &segment, segment.device_ns * segment.share_of_engine});
  }
  if (ns > busy_ns) path.push_back({Kind::gap, &segments[last.segment], ns - busy_ns});
  return path;
}

// The step gains no more than its own estimate of the recording's cost, so that all reports agree on its length.
Replay without_recording(Replay replay, const Step& step, const AnalysedExcerpt& events) {
  constexpr double kLargestShareOfRecording = 0.6, kTolerance = 0.02;
  constexpr int kMostHalvings = 6;
  std::vector<double> recorded;
  for (const Replay::Segment& segment : replay.segments) recorded.push_back(segment.dispatch_ns);
  const double shortest_ns = (1 - kTolerance) * (replay.step_ns() - static_cast<double>(step.recording_ns));
  const auto is_long_enough_without = [&](double share) {
    for (size_t i = 0; i < recorded.size(); ++i) replay.segments[i].dispatch_ns = recorded[i] * (1 - share);
    return replay.step_ns() >= shortest_ns;
  };
  const double cost_ns = std::max(events.cost.host_ns(events.events, step), static_cast<double>(step.recording_ns));
  double least = 0,
         most = std::min(kLargestShareOfRecording, cost_ns / std::accumulate(recorded.begin(), recorded.end(), 1.0));
  if (is_long_enough_without(most)) return replay;
  for (int i = 0; i < kMostHalvings; ++i)
    (is_long_enough_without((least + most) / 2) ? least : most) = (least + most) / 2;
  is_long_enough_without(least);
  return replay;
}

}  // namespace ridgeline
