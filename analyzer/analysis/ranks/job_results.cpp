#include "analyzer/analysis/ranks/job_results.h"

#include <atomic>

#include "analyzer/base/error.h"
#include "analyzer/base/parallel.h"
#include "analyzer/base/stable_sort.h"
#include "analyzer/model/jobs.h"
#include "analyzer/store/distribution.h"

namespace ridgeline {
namespace {

bool is_later_cycle(const RankResult& first, const RankResult& later) {
  const int64_t pause_ns = known(first.rank) ? 0 : kShortestPauseBetweenCyclesNs;
  return first.rank == later.rank && first.host == later.host && known(first.pid) && first.pid == later.pid &&
         first.origin_unix_ns + first.traced.to + pause_ns <= later.origin_unix_ns + later.traced.from;
}

void add_cycle(RankResult& first, const RankResult& later) {
  const int64_t shift_ns = later.origin_unix_ns - first.origin_unix_ns;
  for (const auto field :
       {&RankResult::span_ns, &RankResult::kernel_ns, &RankResult::compute_ns, &RankResult::communication_ns})
    accumulate(first.*field, later.*field);
  if (known(later.exposed_ns)) accumulate(first.exposed_ns = value_or(first.exposed_ns, 0), later.exposed_ns);
  first.traced.to = later.traced.to + shift_ns;
  first.has_gpu_work = first.has_gpu_work || later.has_gpu_work;
  first.is_cut = first.is_cut || later.is_cut;
  for (const auto& [kind, series] : later.collectives) {
    for (const TimeRange& time : series) first.collectives[kind].push_back({time.from + shift_ns, time.to + shift_ns});
  }
}

// One result for each rank, in the order given. Throws if two processes have one rank.
std::vector<RankResult> merged_ranks(std::vector<RankResults>& parts, const std::vector<fs::path>& files) {
  struct Part {
    size_t file;
    RankResult* result;
  };
  std::vector<Part> by_time;
  for (size_t file = 0; file < parts.size(); ++file) {
    for (RankResult& result : parts[file].ranks) by_time.push_back({file, &result});
  }
  sort_stably(by_time, {}, [](const Part& part) { return part.result->origin_unix_ns + part.result->traced.from; });
  std::vector<Part> firsts;
  for (const Part& part : by_time) {
    const auto cycle =
        std::ranges::find_if(firsts, [&](const Part& first) { return is_later_cycle(*first.result, *part.result); });
    const auto rival = std::ranges::find_if(firsts, [&](const Part& first) {
      return first.file != part.file && known(first.result->rank) && first.result->rank == part.result->rank;
    });
    if (cycle != firsts.end()) {
      add_cycle(*cycle->result, *part.result);
    } else if (rival != firsts.end()) {
      throw Error("{} and {} both hold rank {}. Give the traces of one job.", files[rival->file].string(),
                  files[part.file].string(), part.result->rank);
    } else {
      firsts.push_back(part);
    }
  }
  sort_stably(firsts, {}, [](const Part& part) { return std::pair(part.file, part.result); });
  const bool any_has_gpu_work = std::ranges::any_of(firsts, [](const Part& part) { return part.result->has_gpu_work; });
  std::vector<RankResult> ranks;
  for (const Part& part : firsts) {
    // Otherwise it is a server's front end, or the job's launcher.
    if (known(part.result->rank) || part.result->has_gpu_work || !any_has_gpu_work)
      ranks.push_back(std::move(*part.result));
  }
  return ranks;
}

}  // namespace

RankResults rank_results(const Inputs& listed, const TraceFiles& formats, TimeRange time, bool reads_all,
                         const ImportProgress& progress) {
  const auto is_saved = [](const fs::path& file) { return file.string().ends_with(kEndingOfSavedRanks); };
  const auto for_each_file = [&](const std::function<void(size_t, const ImportProgress&)>& visit) {
    std::atomic<size_t> done = 0;
    const size_t files = listed.files.size();
    in_parallel(files, [&](bool is_caller) {
      return [&, is_caller](size_t i) {
        visit(i, [&](std::string_view stage, double fraction) {
          if (is_caller)
            progress(files > 1 ? "Reading ranks" : stage,
                     (static_cast<double>(done) + fraction) / static_cast<double>(files));
        });
        ++done;
      };
    });
  };
  // As in every other report on several files, a time counts from the earliest of their origins.
  std::vector<int64_t> origins(listed.files.size(), kForever);
  if (known(time.from) || time.to != kForever) {
    for_each_file([&](size_t i, const ImportProgress& report) {
      if (is_saved(listed.files[i])) return;
      const int64_t origin_ns = formats.open(listed.files[i], report)->header().origin_unix_ns;
      if (origin_ns >= 0 && origin_ns <= kLargestTimeNs) origins[i] = origin_ns;
    });
  }
  const int64_t earliest_ns = std::ranges::min(origins);
  std::vector<RankResults> parts(listed.files.size());
  for_each_file([&](size_t i, const ImportProgress& report) {
    if (is_saved(listed.files[i])) {
      parts[i] = read_rank_results(listed.files[i]);
      return;
    }
    const int64_t lag_ns = origins[i] != kForever ? origins[i] - earliest_ns : 0;
    const TimeRange own{minus(time.from, lag_ns), time.to != kForever ? time.to - lag_ns : kForever};
    const std::unique_ptr<Trace> trace = formats.open(listed.files[i], report);
    parts[i] = {rank_results(*trace, own, reads_all), trace->header().warnings};
  });
  Header warnings;
  for (const fs::path& file : listed.unreadable)
    warnings.count(Anomaly::files_skipped, 1, formats.describe_unreadable(file));
  for (const RankResults& part : parts) {
    for (const Warning& warning : part.warnings) warnings.add(warning);
  }
  return {merged_ranks(parts, listed.files), std::move(warnings.warnings)};
}

}  // namespace ridgeline
