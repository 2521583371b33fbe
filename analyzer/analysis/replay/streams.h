// The work of a step by its streams, and what makes one stream wait for another.
#pragma once

#include "analyzer/analysis/replay/replay.h"

namespace ridgeline {

// Work that starts this much later than it could, and this soon after other work has ended, was waiting for that.
inline constexpr int64_t kShortestDelayNs = 10'000;
inline constexpr int64_t kSlowestSignalNs = 100'000;
inline constexpr int64_t kSkewOfStreamsNs = 2000;

inline int64_t running_from(const WorkRow& work) { return work.end() - work.running_ns(); }

class StepStreams {
 public:
  StepStreams(const Trace& trace, const Step& step, const AnalysedExcerpt& events);

  // The step's own, in the order of their launches.
  [[nodiscard]] const std::vector<const WorkRow*>& work() const { return own_; }
  // Work of this step or of an earlier one. On each stream, the last that was launched and has ended by these times.
  [[nodiscard]] std::vector<const WorkRow*> last_done(int64_t launched_ns, int64_t ended_ns) const;
  [[nodiscard]] bool is_last_launched(const WorkRow& work, int64_t time_ns) const;

  // Call this for all of the step's work, before the two below.
  void place(const WorkRow& work, size_t segment) { segments_[&work] = segment; }
  // Work of an earlier step is taken for its counterpart in this one. Nothing if it has none.
  [[nodiscard]] std::optional<Replay::Link> link_to(const WorkRow& work) const;
  // Gives each segment that has work its times and its links on the device.
  void connect(Replay& replay) const;

 private:
  struct Stream {
    std::vector<const WorkRow*> work;
    int64_t earlier = 0;  // the first so many are of earlier steps
    int64_t stride = 1;   // steps from one that uses it to the next
  };
  struct Place {
    const Stream* stream;
    int64_t position;  // negative for work that had ended before the step began
  };

  [[nodiscard]] std::optional<Replay::Link> link_to(Place place) const;
  [[nodiscard]] const Stream* stream_numbered(int64_t number) const;
  void find_stride(Stream& stream) const;
  void add_recorded_waits(Replay& replay) const;
  void connect(Replay::Segment& segment, double usual_latency_ns) const;

  const Trace& trace_;
  const Step& step_;
  const AnalysedExcerpt& events_;
  std::map<Id, Stream> streams_;  // by track
  std::vector<const WorkRow*> own_;
  std::vector<const WorkRow*> by_end_;
  std::unordered_map<const WorkRow*, Place> places_;
  std::unordered_map<const WorkRow*, size_t> segments_;
};

}  // namespace ridgeline
