// What --inspect found, in plain words.
#pragma once

#include "analyzer/analysis/roofline/roofline.h"
#include "analyzer/table/report.h"

namespace ridgeline {

// The diagnosis, the lines and the counts, or why there are none. Empty for a trace without --inspect. `library` is
// whose kernel it is, unless it is the user's.
Paragraphs inspection_in_words(const Device& device, const RooflineRow::Kernel& kernel, const std::string& library);

// "waiting for memory (long_scoreboard)"
std::string stall_in_words(const InspectedKernel& kernel, const std::string& stall);

// Why a row was not measured, for its notes. Empty if it was, or if nothing tried to.
std::string note_on(Sampling status);

// The command that would find out why the row is slow. Empty if it could not, or has.
std::string command_to_inspect(const Trace& trace, const RooflineRow& row);

// The same as a sentence, for the costliest row that is far below both roofs, or whose bound is unknown. Empty if none
// matters.
std::string hint_to_inspect(const Trace& trace, const Roofline& roofline, bool includes_unknown = true);

}  // namespace ridgeline
