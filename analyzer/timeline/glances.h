// A few lines about what lies under the pointer, for a tooltip.
#pragma once

#include "analyzer/timeline/picking.h"

namespace ridgeline {

std::vector<std::string> glance_at(Timeline& timeline, const Spot& spot);

}  // namespace ridgeline
