// Ways out of the window: the command that shows a view again, and the user's editor.
#pragma once

#include "gui/window/trace_view.h"

namespace ridgeline::gui {

std::string command_for(TraceView& view);

// With $RIDGELINE_EDITOR, in which {file} and {line} stand for those, or else with the desktop's editor of text. Throws
// if it cannot.
void open_in_editor(const SourceLines& source);

}  // namespace ridgeline::gui
