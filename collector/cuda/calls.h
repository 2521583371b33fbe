// Runtime and driver calls. They come from CUPTI's callbacks rather than its activity records, so that a launch is in
// the spool at once: if its kernel never follows, the trace can count the loss.
#pragma once

#include "collector/cuda/cupti.h"

namespace ridgeline::cuda {

// Chooses the calls by name, since their ids depend on CUPTI's release.
void subscribe_to_calls(CUpti_SubscriberHandle subscriber);
// Outside a window, only the calls that start libraries, allocate, capture or prepare graphs are heard, and those that
// the step clock wants. The rest cost nothing. One thread at a time.
void hear_wanted_calls(CUpti_SubscriberHandle subscriber);

void on_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call);
void on_graph_node_created(const CUpti_GraphData& graph);
// Whether this process has started any GPU work while recording.
bool has_launched();
void on_process_exit();

}  // namespace ridgeline::cuda
