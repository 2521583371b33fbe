// Reads the graphs in the traces that a server writes as it captures them. Nothing else of those traces is kept.
#pragma once

#include "analyzer/sources/format.h"

namespace ridgeline {

void read_capture_traces(const std::vector<fs::path>& files, Ingest& ingest, const ImportProgress& progress);

}  // namespace ridgeline
