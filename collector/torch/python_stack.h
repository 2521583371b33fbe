// Reads the calling thread's Python frames: the user's own line, and the modules that it is inside.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ridgeline::torch {

// Code under one of these folders is not the user's own. Throws Unsupported.
void start_reading_stacks(std::vector<std::string> installed_folders);
// Before the interpreter ends, when taking its lock would end the thread.
void stop_reading_stacks();
bool can_read_stack();

struct PythonStack {
  std::string site;       // a spool::SiteDescription; empty if nothing is known
  uint64_t identity = 0;  // of every frame and module
  // Outside any module, of the user's frames alone. Stacks that share it lead on to the same lines.
  uint64_t own_identity = 0;
};

// Takes the GIL.
PythonStack read_stack(bool lists_frames);

}  // namespace ridgeline::torch
