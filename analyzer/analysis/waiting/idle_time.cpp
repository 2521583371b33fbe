#include "analyzer/analysis/waiting/idle_time.h"

#include "analyzer/analysis/steps/examination.h"
#include "analyzer/analysis/waiting/host_parts.h"
#include "analyzer/base/stable_sort.h"

namespace ridgeline {
namespace {

constexpr int64_t kShortestSampledCallNs = 2'000'000;
constexpr int64_t kMostEventsNamed = 150'000;

class IdleNamer {
 public:
  IdleNamer(const Trace& trace, Id process) : trace_(trace), process_(process) {}

  void add(const WeightedStep& each, const AnalysedExcerpt& events) {
    const Step& step = each.step;
    steps_ += each.weight;
    if (step.ledger[IdleCause::device_gap] > 0)
      groups_[{IdleCause::device_gap, "", "", "", "", 0}].ns +=
          each.weight * static_cast<double>(step.ledger[IdleCause::device_gap]);
    for (const auto& [thread, time] : events.accounts.waits_for_host(step.device, step.time))
      for_each_host_part(events, thread, time, [&](const HostPart& part) { add(part, each.weight, events.roles); });
  }

  IdleTime finish(bool is_per_step) && {
    IdleTime idle;
    for (auto& [key, group] : groups_) {
      const auto& [cause, state, thread, operator_name, function, line] = key;
      const auto leaf = std::ranges::max_element(group.ns_by_leaf, {}, [](const auto& entry) { return entry.second; });
      const IdleReason& reason = idle.reasons.emplace_back(
          IdleReason{cause, state, thread, operator_name, function, costliest_of(group.ns_by_line),
                     leaf != group.ns_by_leaf.end() ? leaf->first : "", group.ns / (is_per_step ? steps_ : 1),
                     std::move(group.members), group.track, group.seen_at_ns});
      idle.ns += reason.ns;
      idle.named_ns += reason.is_named() ? reason.ns : 0;
    }
    sort_stably(idle.reasons, std::greater{}, &IdleReason::ns);
    return idle;
  }

 private:
  struct Group {
    double ns = 0;
    TimeBySite ns_by_line;
    std::map<std::string, int64_t> ns_by_leaf;
    Members members;
    int64_t longest_part_ns = 0;
    Id track = kUnknown;
    int64_t seen_at_ns = kUnknown;
  };

  const std::string& name_of_thread(Id id) {
    const auto [entry, is_new] = thread_names_.try_emplace(id);
    if (!is_new || !known(id)) return entry->second;
    const Header& header = trace_.header();
    const Track& own = header.tracks.at(id);
    if (own.process != process_) return entry->second = "worker";
    if (own.number == header.processes[process_].pid) return entry->second = "main";
    const auto named = std::ranges::find_if(header.tracks, [&](const Track& track) {
      return track.kind == TrackKind::thread && track.process == process_ && track.number == own.number &&
             !track.name.empty();
    });
    return entry->second = named != header.tracks.end() ? named->name
                           : known(own.number)          ? std::to_string(own.number)
                                                        : "";
  }

  void add(const HostPart& part, double weight, Roles& roles) {
    static const HostSample kNone;
    const HostSample& sample = part.sample != nullptr ? *part.sample : kNone;
    const SliceRow* slice = part.activity->outermost;
    const Site own_site = slice != nullptr ? trace_.site_of_label(slice->label).only_line() : Site{};
    // Samples are too coarse to say more of a short operator than it says itself.
    const bool is_by_sample = slice == nullptr || part.activity->cause == IdleCause::data_loading;
    const bool is_sample_its_own =
        is_by_sample || (own_site.file.empty() && part.ns_of_activity >= kShortestSampledCallNs);
    const Site site = is_sample_its_own && !sample.site.file.empty() ? sample.site.only_line() : own_site;
    const std::string function = is_by_sample ? sample.function : "";
    // The statements of a script have nothing in common.
    Group& group = groups_[{part.activity->cause,
                            part.waits_for_gil() ? part.waiting->state
                            : is_by_sample       ? sample.state
                                                 : "",
                            name_of_thread(part.track), std::string(operator_of(*part.activity, roles)), function,
                            function == "<module>" ? site.line : 0}];
    group.ns += weight * static_cast<double>(part.ns);
    if (part.ns > group.longest_part_ns) {
      group.longest_part_ns = part.ns;
      group.track = is_by_sample && (part.sample != nullptr || slice == nullptr)
                        ? part.track
                        : trace_.header().lanes.at(slice->lane).track;
      group.seen_at_ns = part.from_ns + part.ns / 2;
    }
    if (!site.file.empty()) accumulate(group.ns_by_line[site], part.ns);
    if (!is_by_sample) accumulate(group.ns_by_leaf[std::string(roles.of(*part.activity->innermost).name)], part.ns);
    if (is_by_sample && !sample.leaf.empty()) accumulate(group.ns_by_leaf[sample.leaf], part.ns);
    if (const Id label = is_by_sample && known(sample.label) ? sample.label
                         : slice != nullptr                  ? slice->label
                                                             : kUnknown;
        known(label))
      group.members.labels.insert(label);
  }

  const Trace& trace_;
  Id process_;
  double steps_ = 0;
  std::map<std::tuple<IdleCause, std::string, std::string, std::string, std::string, int64_t>, Group> groups_;
  std::unordered_map<Id, std::string> thread_names_;
};

}  // namespace

IdleTime idle_time_of(const ProcessSteps& run) {
  IdleNamer namer(run.trace(), run.process());
  const auto add = [&](const WeightedStep& each, const AnalysedExcerpt& events) { namer.add(each, events); };
  const bool is_sampled = examine_main_or_selected(run, kMostEventsNamed, add);
  IdleTime idle = std::move(namer).finish(run.main() != nullptr);
  idle.is_sampled = is_sampled;
  return idle;
}

IdleTime idle_time_in(const Trace& trace, const AnalysedExcerpt& events, Id device, TimeRange time) {
  IdleNamer namer(trace, events.excerpt.process);
  namer.add({{.device = device, .time = time, .ledger = events.accounts.ledger(device, time)}, 1}, events);
  return std::move(namer).finish(false);
}

}  // namespace ridgeline
