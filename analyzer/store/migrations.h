// Brings a trace that an earlier release stored up to date. The original is never changed.
#pragma once

#include "analyzer/base/progress.h"
#include "analyzer/store/trace.h"

namespace ridgeline {

bool is_up_to_date(const Trace& trace);

// Whether its rows lack something that only a sweep can work out. If not, a copy needs only new tables, views and
// derived data.
bool needs_sweep(const Trace& trace);

// Fills the empty file `copy` with the trace in today's format, if it needs no sweep. Steps are derived by a higher
// layer, which gets the copy and a second connection to write to.
using StepRebuilder = void (*)(const Trace&, const Database& writable);
void migrate(const Trace& original, const fs::path& copy, StepRebuilder rebuild_steps, const ImportProgress& progress);

}  // namespace ridgeline
