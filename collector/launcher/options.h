#pragma once

#include <string>
#include <vector>

#include "analyzer/base/files.h"
#include "analyzer/model/declared/declarations.h"
#include "schemas/sampled.h"
#include "schemas/vocabulary.h"

namespace ridgeline::launcher {

inline constexpr int kOwnFailure = 125;

struct Options {
  std::vector<std::string> command;
  std::string output;  // a pattern; empty to name the trace after the program
  bool force = false;
  bool quiet = false;
  bool no_operators = false;
  bool no_samples = false;
  bool stacks = false;
  bool memory = false;
  bool paused = false;
  int64_t delay_ns = 0;
  int64_t duration_ns = kForever;
  int64_t steps = 0;
  std::string step_range;
  bool kill = false;
  bool capture_range = false;
  int64_t max_bytes = kForever;
  fs::path scratch_folder = default_scratch_folder();
  std::string cupti;
  bool calibrate = false;
  bool counters = false;
  bool inspect = false;
  std::string inspected_kernels;  // a pattern; empty for the costliest
  int64_t counter_interval_ns = sampled::kDefaultIntervalNs;
  Declarations work;
};

}  // namespace ridgeline::launcher
