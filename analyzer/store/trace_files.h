// How to find and open traces of any format. Reports cannot see the sources, so their caller hands them this.
#pragma once

#include "analyzer/base/progress.h"
#include "analyzer/store/trace.h"

namespace ridgeline {

struct Inputs {
  std::vector<fs::path> files;
  std::vector<fs::path> unreadable;  // in a folder and named like traces, so a rank may be missing
  bool is_from_folder = false;
  std::vector<fs::path> captures;  // traces of a server as it captured its graphs, which only lend their operators
};

struct TraceFiles {
  Inputs (*list)(const std::vector<fs::path>&) = nullptr;
  std::unique_ptr<Trace> (*open)(const fs::path&, const ImportProgress&) = nullptr;
  // The name of a file that cannot be read, and what it is.
  std::string (*describe_unreadable)(const fs::path&) = nullptr;
};

}  // namespace ridgeline
