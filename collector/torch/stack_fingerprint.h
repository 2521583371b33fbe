// Tells one Python stack from another in a few instructions a frame. It needs no GIL, since only the calling thread
// changes its own frames. Where CPython keeps them is learnt from a test call, never assumed.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "collector/torch/python_api.h"

namespace ridgeline::torch {

// For _probe_frames in python/_ridgeline_torch.py, which calls it twice with the GIL. In the frames of `module_call`,
// the first variable is a module.
void learn_frames(const PyObject* module_call);

// Where a thread's frames were last time. Each frame leads to the next, so fetching them all at once saves most
// waiting.
struct FrameAddresses {
  size_t count = 0;
  std::array<const int64_t*, 96> frames;
};

// Of the code and the instruction of every frame, and the modules, all by address. None if the frames were not learnt.
std::optional<uint64_t> fingerprint_of_stack(const void* python_thread, FrameAddresses& last);

}  // namespace ridgeline::torch
