// The buffers that CUPTI fills with activity records.
#pragma once

namespace ridgeline::cuda {

// Throws Unavailable.
void register_buffers();
void promise_zeroed_buffers(bool zeroed);

// Tells the launcher to expect nothing more from them.
void give_up_lent_buffers();

}  // namespace ridgeline::cuda
