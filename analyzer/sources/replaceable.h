// What --force may replace: an earlier output of the same kind, and never an input.
#pragma once

#include <vector>

#include "analyzer/base/files.h"

namespace ridgeline {

enum class OutputKind { trace, chrome_trace, chart, rank_results, folded_stacks, page };

// Not through SQLite, to which a recording in progress can look damaged.
bool is_own_trace(const fs::path& path);

// Also if nothing is there, or an empty file such as mktemp makes.
bool is_replaceable(const fs::path& path, OutputKind kind);

// Throws unless an output of this kind may be written there.
void require_safe_output(const fs::path& path, OutputKind kind, bool force, const std::vector<fs::path>& inputs = {});

}  // namespace ridgeline
