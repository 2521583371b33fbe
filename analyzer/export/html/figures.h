// A report's figure as HTML, of bounded size.
#pragma once

#include "analyzer/table/report.h"

namespace ridgeline {

std::string html_of_figure(const Figure& figure);

}  // namespace ridgeline
