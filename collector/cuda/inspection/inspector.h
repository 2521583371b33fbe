// `prof-run --inspect`: measures a few launches of each costly kernel while the program runs, and replays nothing.
// Without that option, none of these may be called but the first.
#pragma once

#include "collector/cuda/kernel_arguments.h"

namespace ridgeline::cuda {

bool inspects();

// Around each outermost call but waits and builds. Such calls wait while a launch is measured.
void begin_call_that_may_launch();
void end_call_that_may_launch();

// At the entry and the exit of the driver's launch, inside a call that is recorded.
void inspect_before_launch(const Launch& launch, const CUpti_CallbackData& call);
void inspect_after_launch(const CUpti_CallbackData& call, bool has_succeeded);

// False for a kernel that must not be written: one of CUPTI's own, or one that was measured and has a stand-in.
bool inspect_record(const CUpti_ActivityKernel9& kernel);
void inspect_module(const CUpti_ModuleResourceData& module);
// Gives the counters back, before a context ends or another profiler starts.
void interrupt_inspection();

}  // namespace ridgeline::cuda
