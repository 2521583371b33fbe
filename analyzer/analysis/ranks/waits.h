// Lines ranks up by their collectives, to see who waits for whom. No two clocks are compared.
#pragma once

#include "analyzer/analysis/ranks/rank_result.h"
#include "analyzer/base/warnings.h"
#include "analyzer/query/members.h"

namespace ridgeline {

struct Waits {
  struct Rank {
    RankResult result;
    int64_t wait_ns = kUnknown;  // if none of its collectives lines up with another rank's
    std::map<int64_t, int64_t> wait_by_rank;
    int64_t times_last = 0;
    int64_t caused_ns = 0;  // summed over the ranks that waited for it
  };
  struct Straggler {
    int64_t rank;
    int64_t times_last;
    double share;     // of all waiting
    int64_t lead_ns;  // by which the next to last was earlier, which is what speeding it up can win
  };

  std::vector<Rank> ranks;
  int64_t collectives = 0;
  std::optional<Straggler> straggler;  // none if ranks are missing, since it may be one of those
  std::optional<Warning> missing_ranks;
};

// `visit` gets each collective that lines up, with the key of its series.
using MeetingVisitor = std::function<void(std::string_view series, Meeting)>;
Waits waits_of(std::vector<RankResult> results, const MeetingVisitor& visit = {});

}  // namespace ridgeline
