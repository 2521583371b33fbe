#include "analyzer/analysis/advice/replay.h"

#include <algorithm>

#include "analyzer/analysis/advice/finding.h"

namespace ridgeline {
namespace {

constexpr double kUsualGapNs = 1000;
constexpr int64_t kClockSlackNs = 5000;
// A call this many times as long as a launch was waiting for something.
constexpr int64_t kLaunchesPerStall = 5;
constexpr double kLargestShareOfRecording = 0.6;
constexpr int kTurnsToSettle = 3;

class ReplayBuilder {
 public:
  ReplayBuilder(const Trace& trace, const Step& step, const AnalysedExcerpt& events)
      : header_(trace.header()),
        step_(step),
        events_(events),
        resumed_ns_(step.host.from),
        device_free_ns_(step.time.from) {}

  Replay record() {
    const TimeRange time = step_.host;
    std::vector<const WorkRow*> work;
    std::set<Id> threads;
    for (const WorkRow& each : events_.excerpt.work_launched_in(time)) {
      if (header_.track_of(each.lane).device != step_.device) continue;
      work.push_back(&each);
      if (known(each.launch)) threads.insert(header_.lanes.at(each.launch_lane).track);
    }
    auto next = work.begin();
    for (const SliceRow& slice : events_.excerpt.slices_starting_in(time)) {
      if (events_.roles.of(slice).kind != SliceKind::call || !known(slice.duration) ||
          !threads.contains(header_.lanes.at(slice.lane).track))
        continue;
      for (; next != work.end() && launch_time(**next) <= slice.start; ++next) add_launch(**next);
      add_if_blocking(slice);
    }
    for (; next != work.end(); ++next) add_launch(**next);
    add_segment(time.to);
    replay_.latency_ns = latencies_.median().value_or(static_cast<double>(events_.cost.launch_ns()));
    take_out(static_cast<double>(step_.recording_ns));
    return std::move(replay_);
  }

 private:
  Replay::Segment& add_segment(int64_t time_ns) {
    const Ledger host{.idle_by_cause =
                          events_.accounts.host_time(thread_, {resumed_ns_, std::max(resumed_ns_, time_ns)})};
    resumed_ns_ = std::max(resumed_ns_, time_ns);
    if (time_ns + events_.cost.launch_ns() >= device_free_ns_) exposed_.push_back(replay_.segments.size());
    const auto ns = [&](IdleCause cause) { return static_cast<double>(host[cause]); };
    return replay_.segments.emplace_back(
        Replay::Segment{ns(IdleCause::operators) + ns(IdleCause::launch) + ns(IdleCause::synchronization),
                        ns(IdleCause::host_other), ns(IdleCause::data_loading), ns(IdleCause::allocation)});
  }

  void add_launch(const WorkRow& work) {
    if (known(work.launch)) thread_ = header_.lanes.at(work.launch_lane).track;
    // Work without a launch says nothing of the host.
    Replay::Segment& segment = add_segment(known(work.launch) ? launch_time(work) : resumed_ns_);
    segment.work = &work;
    segment.device_ns = static_cast<double>(work.duration - work.overlap_ns);
    const bool was_queued = known(work.launch) && launch_time(work) + work.launch_duration < device_free_ns_;
    const auto idle_ns = [&] {
      return work.start - device_free_ns_ - events_.accounts.busy_ns(step_.device, {device_free_ns_, work.start});
    };
    segment.gap_ns = work.start <= device_free_ns_ ? 0 : was_queued ? static_cast<double>(idle_ns()) : kUsualGapNs;
    if (known(work.launch) && launch_time(work) > device_free_ns_)
      latencies_.add(std::max<int64_t>(0, work.launch_lead), Precision::exact);
    device_free_ns_ = std::max(device_free_ns_, work.end());
    last_work_ = &work;
  }

  void add_if_blocking(const SliceRow& call) {
    const SliceRole& role = events_.roles.of(call);
    const bool is_stall = call.duration > kLaunchesPerStall * events_.cost.launch_ns() && device_free_ns_ > call.start;
    if (role.cause != IdleCause::synchronization && !is_stall) return;
    // Freeing waits for the device, but allocating is slow by itself.
    if (role.call == CallRole::allocation && role.name.find("Free") == std::string::npos) return;
    // A copy from pageable memory returns just before its last part has left.
    const bool is_staged = last_work_ != nullptr && last_work_->launch == call.id && last_work_->start < call.end() &&
                           events_.roles.of(*last_work_).config.memory == MemoryKind::pageable;
    thread_ = header_.lanes.at(call.lane).track;
    Replay::Segment& segment = add_segment(call.start);
    if (is_staged || (device_free_ns_ <= call.end() + kClockSlackNs && role.call != CallRole::launch))
      segment.drain = &call;
    // Only the time in which the device has nothing to do is the call's own.
    resumed_ns_ += events_.accounts.busy_ns(step_.device, {resumed_ns_, std::max(resumed_ns_, call.end())});
  }

  // It counts only where the device waited for the host, so that is where it is taken out.
  void take_out(double recording_ns) {
    double host_ns = 1;
    for (const size_t segment : exposed_) host_ns += replay_.segments[segment].dispatch_ns;
    for (const size_t segment : exposed_)
      replay_.segments[segment].dispatch_ns *= 1 - std::min(kLargestShareOfRecording, recording_ns / host_ns);
  }

  const Header& header_;
  const Step& step_;
  const AnalysedExcerpt& events_;
  Replay replay_;
  Id thread_ = kUnknown;
  int64_t resumed_ns_;
  int64_t device_free_ns_;
  const WorkRow* last_work_ = nullptr;
  Distribution latencies_;
  std::vector<size_t> exposed_;  // segments that end with the device idle
};

}  // namespace

double Replay::step_ns() const {
  double host = 0;
  double device = 0;
  double host_before = 0;
  double device_before = 0;
  for (int turn = 0; turn < (repeats ? kTurnsToSettle : 1); ++turn) {
    host_before = host;
    device_before = device;
    for (const Segment& segment : segments) {
      host += segment.dispatch_ns + segment.other_ns + segment.loading_ns + segment.allocation_ns;
      if (segment.work != nullptr) device = std::max(device + segment.gap_ns, host + latency_ns) + segment.device_ns;
      if (segment.drain != nullptr) host = std::max(host, device);
    }
  }
  return std::max(host - host_before, device - device_before);
}

Replay replay_of(const Trace& trace, const Step& step, const AnalysedExcerpt& events, bool repeats) {
  Replay replay = ReplayBuilder(trace, step, events).record();
  replay.repeats = repeats;
  return replay;
}

}  // namespace ridgeline
