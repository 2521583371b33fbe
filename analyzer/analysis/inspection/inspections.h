// Reads what --inspect left in a trace. It holds for all launches of a configuration, whatever time is selected.
#pragma once

#include <memory>
#include <set>

#include "analyzer/analysis/inspection/inspected_kernel.h"
#include "analyzer/store/trace.h"

namespace ridgeline {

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
