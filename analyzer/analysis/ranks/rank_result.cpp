#include "analyzer/analysis/ranks/rank_result.h"

#include <set>

#include "analyzer/analysis/ranks/series.h"
#include "analyzer/analysis/steps/analysed_excerpt.h"
#include "analyzer/base/parallel.h"
#include "analyzer/model/frameworks/registry.h"
#include "analyzer/model/jobs.h"
#include "analyzer/steps/stored_events.h"
#include "analyzer/store/distribution.h"

namespace ridgeline {
namespace {

constexpr int64_t kEventsPerExcerpt = 250'000;
bool is_host_message(std::string_view name) {
  static const std::set<std::string_view> kOfMpi{"MPI_Send", "MPI_Ssend", "MPI_Recv", "MPI_Sendrecv"};
  return means(name, Meaning::host_message) || kOfMpi.contains(name);
}

bool is_host_collective(std::string_view name) {
  static const std::set<std::string_view> kOfMpi{"MPI_Allreduce", "MPI_Allgather", "MPI_Allgatherv",    "MPI_Alltoall",
                                                 "MPI_Alltoallv", "MPI_Barrier",   "MPI_Reduce_scatter"};
  return (means(name, Meaning::host_collective) && !is_host_message(name)) || kOfMpi.contains(name);
}

int64_t union_ns(std::vector<TimeRange> intervals, TimeRange time) {
  std::ranges::sort(intervals, {}, &TimeRange::from);
  int64_t total_ns = 0;
  for (int64_t covered_ns = time.from; const TimeRange& interval : intervals) {
    total_ns += std::max<int64_t>(0, std::min(interval.to, time.to) - std::max(interval.from, covered_ns));
    covered_ns = std::max(covered_ns, interval.to);
  }
  return total_ns;
}

// Ranks begin a collective at different times, but end it together. So by its end, a time has it on all or on none.
bool ends_in(TimeRange collective, TimeRange time) {
  return time.contains(std::max(collective.from, collective.to - 1));
}

class RankReader {
 public:
  RankReader(const Trace& trace, Id process) : trace_(trace), process_(process) {
    const Source& source = trace.header().sources.at(trace.header().processes.at(process).source);
    const Header& header = trace.header();
    result_ = {.rank = source.rank,
               .host = source.host,
               .pid = header.processes[process].pid,
               .world_size = world_size_of(source),
               .origin_unix_ns = std::clamp<int64_t>(header.origin_unix_ns, 0, kLargestTimeNs),
               .traced = {value_or(header.start_ns, 0), value_or(header.end_ns, 0)}};
  }

  RankResult read(TimeRange time, bool reads_all) {
    const int64_t first_ns = first_launch_ns(trace_, process_);
    const bool has_gpu = result_.has_gpu_work = first_ns != kForever;
    if (has_gpu) time.from = std::max(time.from, std::min(first_ns, time.to));
    Roles roles(trace_);
    do {
      const AnalysedExcerpt events(trace_, roles, read_excerpt(trace_, process_, time, kEventsPerExcerpt));
      if (has_gpu) add_devices(events);
      add_host(events, has_gpu);
      time.from = events.excerpt.time.to;
    } while (time.from < time.to && reads_all);
    result_.is_cut = time.from < time.to;
    result_.span_ns = extent_.to > extent_.from ? extent_.to - extent_.from : 0;
    if (result_.collectives.empty() && on_host_.communication_ns > 0) {
      result_.collectives = std::move(on_host_.collectives);
      result_.communication_ns = on_host_.communication_ns;
      result_.exposed_ns = on_host_.exposed_ns;
    }
    return std::move(result_);
  }

 private:
  void cover(TimeRange time) { extent_ = {std::min(extent_.from, time.from), std::max(extent_.to, time.to)}; }

  const std::string& kind_of(const WorkRow& work) {
    const auto [kind, is_new] = kinds_.try_emplace({work.config, work.arguments, work.path});
    if (is_new) kind->second = series_of(trace_, work, result_);
    return kind->second;
  }

  void add_devices(const AnalysedExcerpt& events) {
    const TimeRange time{events.excerpt.time.from, std::min(events.excerpt.time.to, trace_.header().end_ns + 1)};
    std::map<Id, std::vector<TimeRange>> communication;
    for (const WorkRow& work : events.excerpt.work) {
      const WorkRole& facts = events.roles.of(work);
      std::vector<TimeRange>& own = communication[trace_.header().track_of(work.lane).device];
      if (facts.account == Account::communication) own.push_back({work.start, work.end()});
      const TimeRange part = intersection({work.start, work.end()}, time);
      if (part.from > part.to) continue;
      cover(part);
      if (facts.config.kind == WorkKind::kernel && time.contains(work.start))
        accumulate(result_.kernel_ns, work.duration);
      if (facts.account == Account::communication && ends_in(own.back(), time))
        result_.collectives[kind_of(work)].push_back(own.back());
    }
    for (auto& [device, intervals] : communication) {
      const Ledger ledger = events.accounts.ledger(device, time);
      result_.compute_ns += ledger[Account::compute];
      result_.exposed_ns = value_or(result_.exposed_ns, 0) + ledger[Account::communication];
      result_.communication_ns += union_ns(std::move(intervals), time);
    }
  }

  void add_host(const AnalysedExcerpt& events, bool has_gpu) {
    const Excerpt& excerpt = events.excerpt;
    std::vector<TimeRange> communication;
    std::vector<TimeRange> computing;
    for (const SliceRow& slice : excerpt.slices) {
      const SliceRole& role = events.roles.of(slice);
      const bool is_collective = is_host_collective(role.name);
      const bool communicates = is_collective || is_host_message(role.name);
      if (!known(slice.duration) || (!communicates && (has_gpu || !means(role.name, Meaning::builtin)))) continue;
      (communicates ? communication : computing).push_back({slice.start, slice.end()});
      cover(intersection(communicates ? communication.back() : computing.back(), excerpt.time));
      if (is_collective && ends_in(communication.back(), excerpt.time))
        on_host_.collectives[std::string(role.name)].push_back(communication.back());
    }
    on_host_.communication_ns += union_ns(communication, excerpt.time);
    if (!has_gpu) result_.compute_ns += union_ns(computing, excerpt.time);
    if (!has_gpu || communication.empty()) return;
    for (const WorkRow& work : excerpt.work) {
      if (events.roles.of(work).account == Account::compute) computing.push_back({work.start, work.end()});
    }
    communication.insert(communication.end(), computing.begin(), computing.end());
    on_host_.exposed_ns =
        value_or(on_host_.exposed_ns, 0) + union_ns(communication, excerpt.time) - union_ns(computing, excerpt.time);
  }

  const Trace& trace_;
  Id process_;
  RankResult result_;
  RankResult on_host_;  // its communication counts if the GPU has none
  TimeRange extent_{kForever, kUnknown};
  std::map<std::array<Id, 3>, std::string> kinds_;
};

}  // namespace

bool has_several_ranks(const Trace& trace) {
  std::set<int64_t> ranks;
  for (const Source& source : trace.header().sources) ranks.insert(source.rank);
  ranks.erase(kUnknown);
  return ranks.size() > 1;
}

std::vector<RankResult> rank_results(const Trace& trace, TimeRange time, bool reads_all) {
  std::vector<Id> processes = working_processes(trace.header());
  // Such as the launcher of the job.
  if (has_several_ranks(trace))
    std::erase_if(processes,
                  [&](Id id) { return !known(trace.header().sources[trace.header().processes[id].source].rank); });
  std::vector<RankResult> ranks(processes.size());
  in_parallel(processes.size(), [&](bool is_caller) {
    const std::shared_ptr<const Trace> own = is_caller ? nullptr : std::make_shared<Trace>(trace.database().path());
    return [&, own](size_t i) { ranks[i] = RankReader(own ? *own : trace, processes[i]).read(time, reads_all); };
  });
  return ranks;
}

}  // namespace ridgeline
