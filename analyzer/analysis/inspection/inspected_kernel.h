// What --inspect found out about one configuration of a kernel. All amounts are of one launch.
#pragma once

#include <map>
#include <string>

#include "analyzer/model/costs/work.h"
#include "analyzer/store/rows.h"
#include "schemas/inspected.h"

namespace ridgeline {

enum class Cause { uncoalesced, bank_conflicts, spills, atomics, fp64, divergence, occupancy, barrier };
inline constexpr std::array kCauseNames{"uncoalesced", "bank_conflicts", "spills",    "atomics",
                                        "fp64",        "divergence",     "occupancy", "barrier"};

struct Diagnosis {
  // Where a cause has several forms.
  enum class Form { only, loads, stores, in_shared_memory, by_conversion };

  Cause cause;
  Form form = Form::only;
  double found = 0;       // the measure of the cause, such as the sectors of a request
  double needed = 0;      // what that would be without it, where that can be said
  double share_left = 1;  // of the kernel's time, if it were mended
};

struct StalledLine {
  std::string file;
  int64_t line = kUnknown;
  double share = 0;   // of all samples
  std::string stall;  // its commonest reason
};

struct InspectedKernel {
  Config config;
  Id device = kUnknown;
  double usual_ns = 0;
  inspected::Counts counts;
  std::vector<StalledLine> lines;          // the largest first
  std::map<std::string, double> by_stall;  // shares; empty if there are too few samples
  std::optional<Work> work;                // without wasted traffic; nothing if a pass is missing
  std::optional<Diagnosis> diagnosis;

  [[nodiscard]] bool is_counted() const {
    return counts.has(inspected::Count::instructions) && counts.has(inspected::Count::active_cycles);
  }
};

}  // namespace ridgeline
