// What tells rows of operators apart, beside their names.
#pragma once

#include "analyzer/store/trace.h"

namespace ridgeline {

enum class OperatorGrouping { name, shape, source, module };

// What this grouping goes by.
inline Site part_of_site(const Site& site, OperatorGrouping grouping) {
  if (grouping == OperatorGrouping::module) return {.module = site.module};
  return grouping == OperatorGrouping::source ? site.only_line() : Site{};
}

inline Site site_for(const Trace& trace, Id label, OperatorGrouping grouping) {
  const bool has_sites = grouping == OperatorGrouping::module || grouping == OperatorGrouping::source;
  return has_sites ? part_of_site(trace.site_of_label(label), grouping) : Site{};
}

}  // namespace ridgeline
