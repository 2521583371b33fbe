// Turns the callbacks of CUDA's functions on and off.
//
// If a function's callback is turned off while a thread is inside it, CUPTI never sees that thread leave. It then gives
// the thread's later launches the correlation ids of earlier ones. So a callback is turned off only as the last thread
// leaves its function.
#pragma once

#include "collector/cuda/cupti.h"

namespace ridgeline::cuda {

inline constexpr CUpti_CallbackId kIdsToSearch = 2048;

// Each includes those before it.
enum class Hearing { least, cheap_beats, all_beats, all };

// Call for each function that may be switched, before any is. It is heard from `from` on.
void add_switch(CUpti_CallbackDomain domain, CUpti_CallbackId id, Hearing from);
// One thread at a time.
void switch_callbacks(CUpti_SubscriberHandle subscriber, Hearing wanted);
// Call in every callback of a function that has a switch.
void follow_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, CUpti_ApiCallbackSite site, Hearing from);

}  // namespace ridgeline::cuda
