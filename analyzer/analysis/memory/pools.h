// The memory of each process on each device: its peak, and what held it.
#pragma once

#include "analyzer/query/selection.h"
#include "analyzer/store/totals.h"

namespace ridgeline {

// The tensors of one of PyTorch's allocators, or the allocations that a driver made.
struct Pool {
  Id track = kUnknown;
  bool is_drivers = false;
  int64_t gpu = kUnknown;  // as its process numbers them; unknown for the CPU
  int64_t capacity_bytes = kUnknown;
  int64_t peak_bytes = 0;
  int64_t peak_ns = kUnknown;
  int64_t peak_reserved_bytes = kUnknown;
  std::optional<MemoryRow> peak_allocation;  // unless it came before the selected time
  std::optional<MemoryRow> last_refusal;

  // The moment that is explained: the refusal, unless the program got over it, and else the peak.
  bool ran_out = false;
  int64_t in_use_bytes = 0;
  int64_t reserved_bytes = kUnknown;
  TotalsMap<HeldTotals> holders;
  int64_t untraced_bytes = 0;
  bool has_totals = true;  // without them, its sizes count from the start of the trace
};

// Whether it is a driver's pool for which PyTorch reports its tensors.
bool is_explained_by_tensors(const Header& header, const Track& pool);

// The one that matters most comes first. A driver's pool is left out where PyTorch's tensors explain it.
std::vector<Pool> pools_of(const Selection& selection, size_t most = SIZE_MAX);

}  // namespace ridgeline
