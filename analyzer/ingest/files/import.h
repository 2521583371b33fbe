// Makes one trace from files, of this profiler or another.
#pragma once

#include "analyzer/ingest/files/folder.h"
#include "analyzer/ingest/files/progress.h"

namespace ridgeline {

// With several files, one that states no rank has its position as its rank, or the next that is free. `output` appears
// only once it is whole.
void import_files(const Inputs& inputs, const fs::path& output, const ImportProgress& progress);

}  // namespace ridgeline
