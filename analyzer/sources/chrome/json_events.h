// For profilers that write Chrome's events, but whose meaning is all in their own arguments.
#pragma once

#include "analyzer/base/json.h"
#include "analyzer/base/progress.h"
#include "analyzer/sources/common/foreign_trace.h"

namespace ridgeline {

struct JsonEvent {
  explicit JsonEvent(const Json& given);

  // A member of the event or of its arguments. These profilers write most numbers as text.
  [[nodiscard]] int64_t number(const char* key) const;
  [[nodiscard]] int64_t argument(const char* key) const;
  [[nodiscard]] std::string_view text_argument(const char* key) const;
  // From "ts" and "dur".
  [[nodiscard]] ForeignTrace::Times times() const;

  const Json& all;
  const Json& arguments;  // an object
  std::string_view phase;
  std::string_view name;
  std::string_view category;
};

struct JsonDamage {
  int64_t events = 0;
  bool is_cut_short = false;

  void count_in(ForeignTrace& trace) const;
};

JsonDamage for_each_json_event(const fs::path& path, const std::function<void(double)>& progress,
                               const std::function<void(const JsonEvent&)>& visit);

}  // namespace ridgeline
