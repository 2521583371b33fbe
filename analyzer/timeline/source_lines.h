// The lines of the user's code around one that the trace names.
#pragma once

#include <map>
#include <optional>

#include "analyzer/store/header.h"
#include "analyzer/store/sites.h"

namespace ridgeline {

struct SourceLines {
  struct Line {
    std::string text;  // printable
    std::string note;
  };

  fs::path file;  // absolute
  int64_t line = kUnknown;
  bool may_have_changed = false;  // since the recording
  std::map<int64_t, Line> lines;  // by number
};

// The file is looked for where the trace says, and then in `folder`. Each line in `notes` is shown too, with its
// neighbours. Nothing if there is no such file of text, or it lacks the line.
std::optional<SourceLines> source_around(const Site& site, const Header& header, const fs::path& folder,
                                         const std::map<int64_t, std::string>& notes = {});

}  // namespace ridgeline
