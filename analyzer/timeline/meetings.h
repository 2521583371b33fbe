// The other ranks' parts in a collective.
#pragma once

#include "analyzer/timeline/timeline.h"

namespace ridgeline {

// Null unless this communication kernel lines up with other ranks'.
std::shared_ptr<const Meeting> meeting_of(Timeline& timeline, const EventRef& kernel);

}  // namespace ridgeline
