// Any bytes are either refused with a message, or become a trace that reports read.
#pragma once

#include "analyzer/sources/import.h"
#include "reports.h"

namespace ridgeline {

enum class Use { trace, trace_and_capture };

// Returns what libFuzzer expects. An input that another source than `wanted` takes stays out of the corpus.
inline int import_and_report(const uint8_t* data, size_t size, std::string_view wanted = {}, Use use = Use::trace) {
  const StagedFile input(default_scratch_folder() / "fuzz-input");
  const StagedFile stored(default_scratch_folder() / "fuzz-trace");
  std::ofstream(input.path()).write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size));
  Inputs inputs{{input.path()}};
  if (use == Use::trace_and_capture) inputs.captures = inputs.files;
  try {
    import_files(inputs, stored.path(), [](std::string_view, double) {});
  } catch (const Error&) {
    return 0;
  }
  run_every_report(stored.path());
  return wanted.empty() || Trace(stored.path()).header().source == wanted ? 0 : -1;
}

}  // namespace ridgeline
