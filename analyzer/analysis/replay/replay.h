// A step as a graph of threads and streams. Playing it with some times changed says what a change would save.
#pragma once

#include <cmath>

#include "analyzer/analysis/steps/analysed_excerpt.h"

namespace ridgeline {

struct Replay {
  // The end of a segment's time on the host, or of its work, in this step or in an earlier one.
  struct Link {
    size_t segment = 0;
    bool is_work = false;
    int steps_back = 0;
    bool operator==(const Link&) const = default;
  };

  // What shares one of these runs no faster for running side by side.
  enum class Engine { compute, communication, upload, download };

  // A thread's time up to a launch, a wait or the waking of another thread, and that launch or wait.
  struct Segment {
    Id thread = kUnknown;
    TimeRange time;           // as recorded
    std::vector<Link> after;  // the thread's last segment, and what woke it
    double dispatch_ns = 0;   // operators and launch calls
    double other_ns = 0;
    double loading_ns = 0;
    double allocation_ns = 0;

    const WorkRow* work = nullptr;
    Engine engine = Engine::compute;
    double device_ns = 0;
    double share_of_engine = 1;   // the part of that time in which no earlier work was on its engine
    double latency_ns = 0;        // from its launch, at the least
    double gap_ns = 0;            // after what it waits for
    std::optional<Link> follows;  // on its stream
    std::vector<Link> awaits;     // on other streams

    const SliceRow* wait = nullptr;  // a call that returns only once `awaited` is done
    std::vector<Link> awaited;
    bool empties_queue = false;

    [[nodiscard]] double host_ns() const { return dispatch_ns + other_ns + loading_ns + allocation_ns; }
  };

  // A thread that launches nothing but is waited for, or a loader's workers. No step is shorter than its work.
  struct Feeder {
    std::vector<Id> tracks;  // of samples
    double ns = 0;
    bool is_loader = false;
    // It never rests, so it runs ahead, and waiting for it is in no segment.
    bool sets_pace = false;
  };

  std::vector<Segment> segments;
  std::vector<Feeder> feeders;
  std::vector<Link> order;  // each after all that it waits for in its own step
  bool repeats = true;      // so that its last work can overlap with the next step's start
  double backlog_ns = 0;    // of earlier work, in a step that does not repeat

  [[nodiscard]] double step_ns() const;

  struct PathPart {
    enum class Kind { host, work, latency, gap, feeder };
    Kind kind;
    const Segment* segment;
    double ns;
    const Feeder* feeder = nullptr;  // in place of the segment
  };
  // The chain that decides how long a step takes. Its parts add up to that.
  [[nodiscard]] std::vector<PathPart> critical_path() const;
};

Replay replay_as_recorded(const Trace& trace, const Step& step, const AnalysedExcerpt& events, bool repeats);

Replay without_recording(Replay replay, const Step& step, const AnalysedExcerpt& events);

// What a replay is held to. A step that starts on an idle device and leaves work behind is longer than it is in a row.
inline double measured_ns_of(const Step& step, double replayed_ns, bool repeats) {
  const auto span_ns = static_cast<double>(step.ledger.span_ns());
  const bool fills_queue = repeats && step.time.from <= step.host.from && step.time.to > step.host.to;
  return fills_queue ? std::min(span_ns, std::max(replayed_ns, static_cast<double>(length_of(step.host)))) : span_ns;
}

// A replay that is further off can promise nothing.
inline bool is_close_to_measured(double replayed_ns, double measured_ns) {
  return std::abs(replayed_ns - measured_ns) <= 0.05 * measured_ns;
}

}  // namespace ridgeline
