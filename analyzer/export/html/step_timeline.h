// One step as a timeline that a page can zoom.
#pragma once

#include "analyzer/timeline/timeline.h"

namespace ridgeline {

// Of the main process. It takes under 900 kB: where there are too many events, neighbours are joined.
std::string html_of_timeline(Timeline& timeline, const Step& step);

}  // namespace ridgeline
