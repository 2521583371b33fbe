// A report as HTML. Its size is bounded, whatever the trace holds.
#pragma once

#include "analyzer/table/report.h"

namespace ridgeline {

inline constexpr size_t kMostRowsInHtml = 100;

// Its blocks and its figure, without its warnings.
std::string html_of_blocks(const Report& report);
std::string html_of_warnings(const std::vector<Warning>& warnings);

// With its own style and no script, for a notebook or another page.
std::string html_fragment_of(const Report& report);

// A colour and what it means.
std::string html_of_key(std::string_view colour, std::string_view meaning);

}  // namespace ridgeline
