// The samples of a process's threads and of its workers, over a stretch of time.
#pragma once

#include <functional>
#include <unordered_map>

#include "analyzer/store/trace.h"

namespace ridgeline {

struct HostSample {
  Id label = kUnknown;
  std::string function;  // the innermost of the user's own; empty if there is none
  std::string leaf;
  std::string state;
  Site site;
  bool waits_for_others = false;

  [[nodiscard]] bool is(ThreadState wanted) const { return state == kThreadStateNames.at(static_cast<size_t>(wanted)); }
};

class HostSamples {
 public:
  HostSamples(const Trace& trace, Id process, TimeRange time);

  // The sample is null where there is none. `track` is the one that it came from.
  using Visit = std::function<void(const HostSample*, Id track, TimeRange)>;
  // Samples are coarser than calls. One that lies mostly outside `activity` gives way to its neighbour inside.
  void for_each(Id thread, TimeRange time, const Visit& visit, TimeRange activity = {}) const;
  // The same, but where the thread waits for others, it visits those. They share the time. The last argument is the
  // thread's own sample then, and otherwise null.
  using VisitAwaited = std::function<void(const HostSample*, Id track, TimeRange, const HostSample* waiting)>;
  void follow(Id thread, TimeRange time, TimeRange activity, bool awaits_workers, const VisitAwaited& visit) const;

  // Where a track of samples does not wait for others.
  void for_each_at_work(Id track, TimeRange time,
                        const std::function<void(const HostSample&, int64_t ns)>& visit) const;
  // The first threads of the process's workers.
  [[nodiscard]] std::vector<Id> workers() const;

 private:
  struct Stretch {
    TimeRange time;
    const HostSample* sample;
    int64_t gil_holder;
  };
  using AtWork = std::vector<std::pair<const HostSample*, Id>>;

  [[nodiscard]] const Stretch* stretch_at(Id track, int64_t time_ns) const;
  [[nodiscard]] AtWork at_work(int64_t time_ns, bool in_workers) const;
  [[nodiscard]] Id waker_of(Id waiting_track, int64_t time_ns) const;
  [[nodiscard]] AtWork holder_of_gil(Id waiting_track, int64_t time_ns) const;

  const Header& header_;
  Id process_;
  std::unordered_map<Id, HostSample> by_label_;
  std::map<Id, std::vector<Stretch>> by_track_;
  std::unordered_map<int64_t, Id> own_tracks_;  // by thread id
};

// Why some kind of sampling was not possible; empty if nothing is known to be missing.
std::vector<std::string> limits_of_samples(const Header& header);
bool has_host_samples(const Header& header);

}  // namespace ridgeline
