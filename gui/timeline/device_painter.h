// Paints what devices do: their work from the bottom up, and above it why they are idle.
#pragma once

#include <QPainter>

#include "analyzer/timeline/frame.h"
#include "analyzer/timeline/gaps.h"

namespace ridgeline::gui {

// `causes_at(x)` gives those of a column of the activity, or null if they are unknown.
void paint_device_use(QPainter& painter, const Activity& activity, const QRectF& area,
                      const std::function<const GapPicture::Shares*(int)>& causes_at = {});

}  // namespace ridgeline::gui
