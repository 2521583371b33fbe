#include "analyzer/analysis/replay/critical_time.h"

#include "analyzer/analysis/replay/host_time.h"
#include "analyzer/analysis/steps/examination.h"
#include "analyzer/base/stable_sort.h"

namespace ridgeline {
namespace {

constexpr int64_t kMostEventsReplayed = 100'000;

class PathAdder {
 public:
  PathAdder(const ProcessSteps& run, const Roofline& roofline, const std::vector<SpeedUp>& speed_ups)
      : run_(run), trace_(run.trace()), roofline_(roofline), speed_ups_(speed_ups) {
    total_.was_matched.resize(speed_ups.size());
  }

  void add(const WeightedStep& each, const AnalysedExcerpt& events) {
    Replay replay = replay_as_recorded(trace_, each.step, events, run_.repeats());
    const double replayed_ns = replay.step_ns();
    steps_ += each.weight;
    total_.measured_ns += each.weight * measured_ns_of(each.step, replayed_ns, replay.repeats);
    total_.replayed_ns += each.weight * replayed_ns;
    for (const Replay::PathPart& part : replay.critical_path()) add(part, replay, each, events);
    if (!speed_ups_.empty()) {
      for (Replay::Segment& segment : replay.segments) speed_up(segment, replay, each.step.device, events);
      for (Replay::Feeder& feeder : replay.feeders)
        for_each_part(feeder, each.step, events, [&](const HostPart& part) { feeder.ns -= saved_ns(part, events); });
    }
    total_.predicted_ns += each.weight * (speed_ups_.empty() ? replayed_ns : replay.step_ns());
  }

  CriticalTime finish() && {
    for (auto& [key, part] : parts_) total_.parts.push_back(std::move(part));
    sort_stably(total_.parts, std::greater{}, &CriticalTime::Part::ns);
    for (double* ns : {&total_.measured_ns, &total_.replayed_ns, &total_.predicted_ns}) *ns /= std::max(steps_, 1.0);
    for (CriticalTime::Part& part : total_.parts) part.ns /= steps_;
    return std::move(total_);
  }

 private:
  Members& add(CriticalKind kind, std::string_view name, double ns) {
    CriticalTime::Part& part =
        parts_.try_emplace({kind, std::string(name)}, CriticalTime::Part{kind, std::string(name)}).first->second;
    part.ns += ns;
    return part.members;
  }

  [[nodiscard]] const RooflineRow* row_of(const WorkRow& work, Id device) const {
    return roofline_.row_of({kUnknown, work.config, device, value_or(work.path, 0)});
  }

  // Shares the time among the parts that `for_each` visits.
  void add_host_time(double ns, const AnalysedExcerpt& events,
                     const std::function<void(const std::function<void(const HostPart&)>&)>& for_each) {
    std::vector<HostPart> parts;
    double all_ns = 0;
    for_each([&](const HostPart& part) { parts.push_back(part), all_ns += static_cast<double>(part.ns); });
    for (const HostPart& host : parts) {
      const double share = ns * static_cast<double>(host.ns) / std::max(all_ns, 1.0);
      if (host.activity->outermost != nullptr) {
        add(CriticalKind::host_operator, operator_of(*host.activity, events.roles), share)
            .labels.insert(host.activity->outermost->label);
      } else {
        add(host.own_code().empty() ? CriticalKind::host : CriticalKind::function, host.own_code(), share);
      }
    }
  }

  void add(const Replay::PathPart& part, const Replay& replay, const WeightedStep& each,
           const AnalysedExcerpt& events) {
    using Kind = Replay::PathPart::Kind;
    const double ns = each.weight * part.ns;
    if (part.kind == Kind::feeder)
      return add_host_time(ns, events,
                           [&](const auto& visit) { for_each_part(*part.feeder, each.step, events, visit); });
    const Replay::Segment& segment = *part.segment;
    if (part.kind == Kind::work) {
      const WorkRole& role = events.roles.of(*segment.work);
      const RooflineRow* row = row_of(*segment.work, each.step.device);
      const CriticalKind kind = role.account == Account::communication ? CriticalKind::communication
                                : role.config.stays_on_device()        ? CriticalKind::kernel
                                                                       : CriticalKind::copy;
      add(kind, row != nullptr ? row->short_name : trace_.text(role.config.name), ns)
          .add_work(PathKey::of(*segment.work, each.step.device));
    } else if (part.kind != Kind::host) {
      add(part.kind == Kind::gap ? CriticalKind::gap : CriticalKind::latency, "", ns);
    } else {
      add_host_time(ns, events, [&](const auto& visit) { for_each_part(segment, replay, events, visit); });
    }
  }

  // The share of its time that is left to what has any of these names.
  double share_left(std::initializer_list<std::string_view> names) {
    size_t first = speed_ups_.size();
    for (const std::string_view name : names) {
      const auto [entry, is_new] = matches_.try_emplace(std::string(name), speed_ups_.size());
      for (size_t i = speed_ups_.size(); is_new && !name.empty() && i-- > 0;) {
        if (!speed_ups_[i].pattern.is_in(entry->first)) continue;
        entry->second = i;
        total_.was_matched[i] = true;
      }
      first = std::min(first, entry->second);
    }
    return first < speed_ups_.size() ? 1 / speed_ups_[first].factor : 1;
  }

  double saved_ns(const HostPart& host, const AnalysedExcerpt& events) {
    const HostActivity& activity = *host.activity;
    const bool is_sampled_code =
        host.sample != nullptr && (activity.outermost == nullptr || activity.cause == IdleCause::data_loading);
    const double left =
        share_left({is_sampled_code ? std::string_view(host.sample->function) : "", operator_of(activity, events.roles),
                    activity.innermost != nullptr ? events.roles.of(*activity.innermost).name : ""});
    return (1 - left) * static_cast<double>(host.ns);
  }

  void speed_up(Replay::Segment& segment, const Replay& replay, Id device, const AnalysedExcerpt& events) {
    if (segment.work != nullptr) {
      const RooflineRow* row = row_of(*segment.work, device);
      segment.device_ns *= share_left({trace_.text(events.roles.of(*segment.work).config.name),
                                       row != nullptr ? row->name : "", row != nullptr ? row->short_name : ""});
    }
    for_each_part(segment, replay, events, [&](const HostPart& host) { segment.other_ns -= saved_ns(host, events); });
  }

  const ProcessSteps& run_;
  const Trace& trace_;
  const Roofline& roofline_;
  const std::vector<SpeedUp>& speed_ups_;
  double steps_ = 0;
  CriticalTime total_;
  std::map<std::pair<CriticalKind, std::string>, CriticalTime::Part> parts_;
  std::unordered_map<std::string, size_t> matches_;  // the first speed-up for each name
};

}  // namespace

bool CriticalTime::is_trusted() const { return is_close_to_measured(replayed_ns, measured_ns); }

CriticalTime critical_time_of(const ProcessSteps& run, const Roofline& roofline,
                              const std::vector<SpeedUp>& speed_ups) {
  PathAdder adder(run, roofline, speed_ups);
  const bool is_sampled =
      examine(run, *run.main(), kMostEventsReplayed,
              [&](const WeightedStep& each, const AnalysedExcerpt& events) { adder.add(each, events); });
  CriticalTime time = std::move(adder).finish();
  time.is_sampled = is_sampled;
  return time;
}

}  // namespace ridgeline
