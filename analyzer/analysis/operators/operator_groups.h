// The times of operators, annotations and calls, gathered as PyTorch's table has them.
#pragma once

#include "analyzer/analysis/operators/grouping.h"
#include "analyzer/model/operators/operator.h"
#include "analyzer/query/members.h"
#include "analyzer/query/selection.h"
#include "analyzer/store/totals.h"

namespace ridgeline {

struct OperatorGroup {
  std::string name;
  std::optional<SliceKind> kind;  // nothing for the GPU work that has no operator
  InputShapes inputs;
  Site site;
  OperatorTotals totals;
  int64_t replayed_calls = 0;
  int64_t unfinished = 0;
  Members members;
};

struct OperatorTable {
  std::vector<OperatorGroup> groups;  // by their own GPU time, then their own CPU time
  OperatorTotals all;                 // only its self times mean anything
  bool has_replays = false;
  bool has_compiling = false;
  // GPU times are then of the work that runs in the selected time, and `replayed_calls` counts all calls that own some.
  bool is_as_drawn = false;

  [[nodiscard]] bool has_gpu() const { return all.self_gpu_ns > 0; }
};

OperatorTable group_operators(const Selection& selection, OperatorGrouping grouping);

// A source line, or a module with its numbered layers taken together.
struct SiteGroup {
  Site site;
  OperatorTotals totals;
  std::string costliest;  // the name of its operator that takes longest
};

// Costliest first. The table is grouped by source or by module.
std::vector<SiteGroup> group_by_site(const OperatorTable& table);

}  // namespace ridgeline
