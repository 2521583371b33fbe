// The events of XProf, the profiler of JAX and TensorFlow, whether from its XPlanes or from its Chrome trace.
#pragma once

#include "analyzer/sources/xprof/stream_operators.h"

namespace ridgeline {

struct XprofEvent {
  std::string_view name;
  ForeignTrace::Times times;
  std::vector<std::pair<std::string_view, std::string>> stats;

  // Empty or unknown if it has none.
  [[nodiscard]] std::string_view text(std::string_view stat) const;
  [[nodiscard]] int64_t number(std::string_view stat) const;
};

// What a row of the profile holds, by the names of its plane and its own.
struct XprofRow {
  enum class Kind { thread, stream, derived, unknown_device };

  XprofRow(std::string_view plane, std::string_view line);

  Kind kind = Kind::thread;
  int64_t device = kUnknown;
};

class XprofEvents {
 public:
  explicit XprofEvents(ForeignTrace& trace) : trace_(trace) {}

  // `id` is the row's. A stream's events come in order. `module` is the program that the event names, if that is known.
  void add(const XprofRow& row, int64_t id, std::string_view row_name, const XprofEvent& event,
           const HloModule* module = nullptr);
  void finish();

 private:
  void add_work(Id track, const XprofEvent& event, const HloModule* module);
  void add_call(Id thread, const XprofEvent& event);
  void add_on_host(Id thread, const XprofEvent& event);

  ForeignTrace& trace_;
  std::map<Id, StreamOperators> streams_;
};

}  // namespace ridgeline
