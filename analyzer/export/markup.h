// Text from a trace, for HTML and SVG.
#pragma once

#include <string>

namespace ridgeline {

// It is safe between tags and in a quoted attribute. Past `most_bytes`, it is cut and ends in "...".
std::string as_markup(std::string_view text, size_t most_bytes = 1000);

}  // namespace ridgeline
