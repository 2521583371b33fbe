// Reads what --inspect left in a trace. It holds for all launches of a configuration, whatever time is selected.
#pragma once

#include <memory>
#include <set>

#include "analyzer/analysis/inspection/inspected_kernel.h"
#include "analyzer/base/json.h"
#include "analyzer/store/trace.h"

namespace ridgeline {

// The argument of an inspection's slice that has the correlation id of its launch.
inline constexpr const char* kInspectedLaunchKey = "launch";

bool holds_inspections(const Track& track);
std::optional<WorkRow> launch_inspected_in(const Trace& trace, const SliceRow& slice, const Json& arguments);

// Whether it was recorded with --inspect, even if nothing was found.
bool was_inspected(const Header& header);

class Inspections {
 public:
  explicit Inspections(const Trace& trace);

  // Of those with these sizes on such a device, the nearest in time. Null if there is none.
  [[nodiscard]] std::shared_ptr<const InspectedKernel> find(const Config& config, Id device, double mean_ns) const;
  [[nodiscard]] bool runs_in_graph(const Config& config) const { return in_graphs_.contains(config.name); }

 private:
  const Header& header_;
  std::multimap<Id, std::shared_ptr<const InspectedKernel>> by_name_;
  std::set<Id> in_graphs_;
};

}  // namespace ridgeline
