// The places in a program that operators and launches are called from.
#pragma once

#include <algorithm>
#include <compare>
#include <map>
#include <string>

#include "schemas/vocabulary.h"

namespace ridgeline {

// What is unknown is empty.
struct Site {
  std::string file;  // the innermost outside installed packages
  int64_t line = kUnknown;
  std::string module;  // the path of nn.Modules, or XLA's name stack
  std::string stack;   // "file(line): function;...", from the innermost

  auto operator<=>(const Site&) const = default;

  [[nodiscard]] Site only_line() const { return {file, line}; }
  // "train.py:88"
  [[nodiscard]] std::string place() const {
    return file.empty() ? "" : file.substr(file.find_last_of("/\\") + 1) + ":" + std::to_string(line);
  }
};

using TimeBySite = std::map<Site, int64_t>;

// Empty if there is none.
inline Site costliest_of(const TimeBySite& times) {
  const auto most = std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; });
  return most != times.end() ? most->first : Site{};
}

}  // namespace ridgeline
