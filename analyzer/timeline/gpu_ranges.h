// A program's own ranges, where the GPU runs the work that was launched in them.
#pragma once

#include "analyzer/timeline/model_rows.h"

namespace ridgeline {

// Work is looked at every few pixels, so a narrower range may be missed. Those that mark steps or the optimiser
// have rows of their own.
std::vector<ModelPart> ranges_on_stream(Timeline& timeline, const TrackNode& model, const Viewport& view,
                                        const Wanted* wanted);

}  // namespace ridgeline
