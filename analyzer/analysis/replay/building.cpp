// Makes a step's replay from its events.
#include "analyzer/analysis/replay/handoffs.h"
#include "analyzer/analysis/replay/host_time.h"
#include "analyzer/analysis/replay/streams.h"
#include "analyzer/base/stable_sort.h"

namespace ridgeline {
namespace {

constexpr int64_t kClockSlackNs = 5000;
// A call this many times as long as a launch was waiting for something.
constexpr int64_t kLaunchesPerStall = 5;

class ReplayBuilder {
 public:
  ReplayBuilder(const Trace& trace, const Step& step, const AnalysedExcerpt& events, bool repeats)
      : header_(trace.header()),
        step_(step),
        events_(events),
        streams_(trace, step, events),
        replay_{.repeats = repeats} {}

  Replay build() && {
    const std::vector<Id> threads = launching_threads();
    std::vector<std::pair<int64_t, std::function<void()>>> moments;
    const std::vector<Handoff> handoffs = handoffs_in(step_, events_, threads, streams_.work(), replay_.repeats);
    // A thread wakes another before it falls asleep itself.
    for (const Handoff& each : handoffs) moments.emplace_back(each.woken_ns, [&] { wake(each); });
    for (const Handoff& each : handoffs) moments.emplace_back(each.asleep_ns, [&] { fall_asleep(each); });
    for (const WorkRow* work : streams_.work())
      moments.emplace_back(launch_time(*work), [=, this] { add_launch(*work, threads[0]); });
    for (const SliceRow& slice : events_.excerpt.slices_starting_in(step_.host)) {
      if (may_block(slice)) moments.emplace_back(slice.start, [&] { add_if_blocking(slice); });
    }
    sort_stably(moments, {}, [](const auto& moment) { return moment.first; });
    for (const auto& [time_ns, happen] : moments) happen();
    for (const Id thread : threads) close(thread);
    finish();
    add_feeders(replay_, step_, events_);
    return std::move(replay_);
  }

 private:
  struct Thread {
    int64_t resumed_ns = 0;
    int64_t launches = 0;
    std::optional<size_t> first, last;
    std::vector<Replay::Link> wakers;  // of its next segment
    const WorkRow* awaited = nullptr;  // likewise of its next segment
  };
  struct AwaitedWork {
    size_t segment;
    const WorkRow* work;
    bool is_by_call;
  };

  [[nodiscard]] Id thread_of(const WorkRow& work) const {
    return known(work.launch) ? header_.lanes.at(work.launch_lane).track : kUnknown;
  }

  std::vector<Id> launching_threads() {
    for (const WorkRow* work : streams_.work()) {
      if (known(work->launch)) ++threads_[thread_of(*work)].launches;
    }
    if (threads_.empty()) threads_[kUnknown];
    std::vector<Id> threads;
    for (auto& [id, thread] : threads_) {
      thread.resumed_ns = step_.host.from;
      threads.push_back(id);
    }
    sort_stably(threads, std::greater{}, [&](Id id) { return threads_[id].launches; });
    return threads;
  }

  size_t add_segment(Id id, int64_t time_ns) {
    Thread& thread = threads_.at(id);
    const TimeRange time{thread.resumed_ns, std::max(thread.resumed_ns, time_ns)};
    const Ledger host{.idle_by_cause = events_.accounts.host_time(id, time)};
    const auto ns = [&](IdleCause cause) { return static_cast<double>(host[cause]); };
    const size_t position = replay_.segments.size();
    if (thread.last) thread.wakers.push_back({*thread.last});
    if (thread.awaited != nullptr) awaited_.push_back({position, std::exchange(thread.awaited, nullptr), false});
    replay_.segments.push_back({id, time, std::exchange(thread.wakers, {}),
                                ns(IdleCause::operators) + ns(IdleCause::launch) + ns(IdleCause::synchronization),
                                ns(IdleCause::host_other), ns(IdleCause::data_loading), ns(IdleCause::allocation)});
    thread.resumed_ns = time.to;
    thread.first = thread.first.value_or(position);
    thread.last = position;
    nodes_.emplace_back(time.to, Replay::Link{position});
    return position;
  }

  void fall_asleep(const Handoff& handoff) {
    add_segment(handoff.thread, handoff.asleep_ns);
    if (handoff.asleep_ns > handoff.woken_ns) threads_.at(handoff.thread).resumed_ns = step_.host.to;
  }

  void wake(const Handoff& handoff) {
    Thread& thread = threads_.at(handoff.thread);
    if (handoff.work != nullptr) {
      thread.awaited = handoff.work;
    } else {
      thread.wakers.push_back({add_segment(handoff.waker, handoff.woken_ns)});
    }
    thread.resumed_ns = std::max(thread.resumed_ns, handoff.woken_ns);
  }

  void add_launch(const WorkRow& work, Id usual_thread) {
    // Work without a launch says nothing of the host.
    const Id thread = value_or(thread_of(work), usual_thread);
    const size_t position = add_segment(thread, known(work.launch) ? launch_time(work) : kUnknown);
    replay_.segments[position].work = last_work_ = &work;
    streams_.place(work, position);
    int64_t& last_ns = last_on_stream_.try_emplace(header_.lanes.at(work.lane).track, kUnknown).first->second;
    last_ns = std::max({last_ns, nodes_.back().first, running_from(work)});
    nodes_.emplace_back(last_ns, Replay::Link{position, true});
    device_free_ns_ = std::max(device_free_ns_, work.end());
  }

  [[nodiscard]] bool may_block(const SliceRow& call) const {
    const SliceRole& role = events_.roles.of(call);
    // Freeing waits for the device, but allocating is slow by itself.
    return role.kind == SliceKind::call && known(call.duration) &&
           threads_.contains(header_.lanes.at(call.lane).track) &&
           (role.cause == IdleCause::synchronization || call.duration > kLaunchesPerStall * events_.cost.launch_ns()) &&
           (role.call != CallRole::allocation || role.name.find("Free") != std::string::npos);
  }

  // A call that returns as some work ends was waiting for that. Otherwise it may have needed any that was done.
  [[nodiscard]] std::vector<const WorkRow*> awaited_by(const SliceRow& call, const SliceRole& role) const {
    // A copy from pageable memory returns just before its last part has left.
    if (last_work_ != nullptr && last_work_->launch == call.id && last_work_->start < call.end() &&
        events_.roles.of(*last_work_).config.memory == MemoryKind::pageable)
      return {last_work_};
    if (role.call == CallRole::launch || role.call == CallRole::graph_launch) return {};
    std::vector<const WorkRow*> done = streams_.last_done(call.start, call.end() + kClockSlackNs);
    const auto last = std::ranges::max_element(done, {}, &WorkRow::end);
    const bool has_waited = last != done.end() && (*last)->end() > call.start;
    if (role.cause != IdleCause::synchronization && !(has_waited && streams_.is_last_launched(**last, call.start)))
      return {};
    const bool is_of_device =
        role.name.find("Device") != std::string::npos || role.name.find("Ctx") != std::string::npos;
    return has_waited && !is_of_device ? std::vector{*last} : done;
  }

  [[nodiscard]] bool may_wait_for_room(const SliceRow& call) const {
    constexpr int64_t kShortestFullQueue = 256;
    const std::span<const WorkRow> launched = events_.excerpt.work_launched_in({kUnknown, call.start});
    return events_.roles.of(call).call == CallRole::graph_launch ||
           (std::ssize(launched) >= kShortestFullQueue && launched.end()[-kShortestFullQueue].end() > call.start);
  }

  void add_if_blocking(const SliceRow& call) {
    const SliceRole& role = events_.roles.of(call);
    if (role.cause != IdleCause::synchronization && device_free_ns_ <= call.start) return;
    const Id id = header_.lanes.at(call.lane).track;
    const size_t position = add_segment(id, call.start);
    int64_t& resumed_ns = threads_.at(id).resumed_ns;
    const std::vector<const WorkRow*> awaited = awaited_by(call, role);
    if (awaited.empty()) {
      // Of a call that waits for room in the queue, only the time in which the device has nothing to do is its own.
      if (role.cause == IdleCause::synchronization || may_wait_for_room(call))
        resumed_ns += events_.accounts.busy_ns(step_.device, {resumed_ns, std::max(resumed_ns, call.end())});
      return;
    }
    Replay::Segment& segment = replay_.segments[position];
    segment.wait = &call;
    segment.empties_queue = device_free_ns_ <= call.end() + kClockSlackNs || awaited[0]->launch == call.id;
    for (const WorkRow* work : awaited) {
      awaited_.push_back({position, work, true});
      resumed_ns = std::max(resumed_ns, std::min(work->end(), call.end()));
    }
    // After the work, even where the clocks disagree.
    for (const WorkRow* work : awaited) resumed_ns = std::max(resumed_ns, running_from(*work));
    nodes_.back().first = resumed_ns;
  }

  void close(Id id) {
    const size_t last = add_segment(id, step_.host.to);
    replay_.segments[threads_.at(id).first.value_or(last)].after.push_back({last, false, 1});
  }

  void finish() {
    for (const AwaitedWork& each : awaited_) {
      Replay::Segment& segment = replay_.segments[each.segment];
      if (const std::optional<Replay::Link> link = streams_.link_to(*each.work))
        (each.is_by_call ? segment.awaited : segment.after).push_back(*link);
    }
    streams_.connect(replay_);
    sort_stably(nodes_, {}, [](const auto& node) { return node.first; });
    for (const auto& [time_ns, node] : nodes_) replay_.order.push_back(node);
    if (!replay_.repeats) replay_.backlog_ns = static_cast<double>(length_of({step_.host.from, step_.time.from}));
  }

  const Header& header_;
  const Step& step_;
  const AnalysedExcerpt& events_;
  StepStreams streams_;
  Replay replay_;
  std::map<Id, Thread> threads_;
  std::vector<std::pair<int64_t, Replay::Link>> nodes_;  // with their recorded times
  std::vector<AwaitedWork> awaited_;
  std::map<Id, int64_t> last_on_stream_;
  int64_t device_free_ns_ = step_.time.from;
  const WorkRow* last_work_ = nullptr;
};

}  // namespace

Replay replay_as_recorded(const Trace& trace, const Step& step, const AnalysedExcerpt& events, bool repeats) {
  return ReplayBuilder(trace, step, events, repeats).build();
}

}  // namespace ridgeline
