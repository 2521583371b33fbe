// A trace file, open for reading.
#pragma once

#include <optional>

#include "analyzer/store/dictionary.h"
#include "analyzer/store/event_reader.h"
#include "analyzer/store/header.h"

namespace ridgeline {

// What must be open and checked before a trace's readers are made.
struct TraceFile {
  enum class State {
    finished,
    any,  // also an interrupted recording, whose last transaction is first rolled back
  };

  TraceFile(const fs::path& path, State accepted);

  Database file;
  Header loaded_header;
};

// Not for use from two threads at once; open one for each.
class Trace : private TraceFile, public EventReader, public Dictionary {
 public:
  using TraceFile::State;

  explicit Trace(const fs::path& path, State accepted = State::finished);

  // How many pieces of work share this launch call.
  int64_t parts_of_launch(Id launch) const;

  // From this slice of a backward pass to the operator that it differentiates.
  std::optional<BackwardLinkRow> backward_link(Id slice) const;
  // In order of their starts.
  std::vector<AwaitedPassRow> awaited_passes() const;

 private:
  mutable Statement select_link_;
  mutable Statement select_parts_;
  bool has_shared_launches_;
  mutable SharedLaunchRow last_launch_{kUnknown, 1};
};

}  // namespace ridgeline
