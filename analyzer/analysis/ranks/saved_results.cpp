// Per-rank results as JSON. Like the spool, the format is for one release to read.
#include <fstream>

#include "analyzer/analysis/ranks/job_results.h"
#include "analyzer/analysis/ranks/rank_result.h"
#include "analyzer/base/error.h"
#include "analyzer/base/json.h"

namespace ridgeline {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Warning, code, count, is_loss, message, detail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimeRange, from, to)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankResult, rank, host, pid, world_size, origin_unix_ns, traced, has_gpu_work,
                                   span_ns, kernel_ns, compute_ns, communication_ns, exposed_ns, is_cut, collectives)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankResults, ranks, warnings)

std::string json_of(const RankResults& results) { return dumped(SortedJson(results)) + '\n'; }

RankResults read_rank_results(const fs::path& file) {
  const auto refusal = [&] {
    return Error("{} is not what `prof-analyze ranks -o` writes. Make it again with this release.", file.string());
  };
  std::ifstream stream(file);
  if (!stream) throw Error("cannot read {}: {}.", file.string(), last_system_error());
  try {
    auto results = parsed_sorted_json(std::string(std::istreambuf_iterator<char>(stream), {})).get<RankResults>();
    const auto is_sound = [](TimeRange time) {
      return time.from > -kLargestTimeNs / 2 && time.from <= time.to && time.to < kLargestTimeNs;
    };
    for (const RankResult& rank : results.ranks) {
      if (!is_sound(rank.traced) || rank.origin_unix_ns < 0 || rank.origin_unix_ns > kLargestTimeNs) throw refusal();
      for (const auto& [kind, series] : rank.collectives) {
        if (!std::ranges::all_of(series, is_sound)) throw refusal();
      }
    }
    return results;
  } catch (const SortedJson::exception&) {
    throw refusal();
  }
}

}  // namespace ridgeline
