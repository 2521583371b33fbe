// What the reports say of the things that the GPU waits for.
#pragma once

#include <span>

#include "analyzer/analysis/waiting/idle_time.h"

namespace ridgeline {

// "tokenise", "aten::mm" or "(gaps between queued work)"
std::string name_in_words(const IdleReason& reason);
// "tokenise (data.py:31)"
std::string name_and_place_in_words(const IdleReason& reason);

// "tokenise (data.py:31) 6.10 ms, ...": the user's functions that take a notable part of it. Empty if there is none.
// Each cause's time shrinks to what is told of it, which may leave out the recording's cost.
std::string functions_in_words(IdleTime idle, std::span<const int64_t> told_ns_by_cause);

// Why a replay promises nothing.
std::string replay_error_in_words(double replayed_ns, double measured_ns);

}  // namespace ridgeline
