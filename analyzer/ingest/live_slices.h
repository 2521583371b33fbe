// Slices that may still change: they are open, or work launched inside them is still to come.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/store/trace_writer.h"

namespace ridgeline {

class LiveSlices {
 public:
  using Handle = uint32_t;

  struct Slice {
    SliceRow row;
    SliceKind kind = SliceKind::generic;
    Id name = kUnknown;
    Pass pass = Pass::forward;
    bool is_backward_node = false;
    Id site = kUnknown;
    int references = 1;
    bool saved = false;  // a row with this start and end is in the file

    // For operator_nesting.h.
    Id forward_label = kUnknown;
    bool has_left = false;
    bool has_own_work = false;  // on the device
    bool has_work = false;      // that or a callee's
    int64_t callees = 0;
    int64_t callee_ns = 0;
    std::optional<Handle> caller;
    std::optional<Handle> namesake;  // its first callee, if that has its name
    std::optional<Handle> folded_into;
  };

  explicit LiveSlices(TraceWriter& writer) : writer_(writer) {}

  // The caller holds the first reference. Adding invalidates references to Slices, but not handles.
  Handle add(const Slice& slice);
  Slice& operator[](Handle handle) { return slices_[handle]; }
  void retain(Handle handle) { ++slices_[handle].references; }
  // The last release writes the row and adds it to its tile.
  void release(Handle handle);

  void credit_work(Handle handle, const WorkRow& work, bool counts_in_table);
  // To the innermost operator, whose own it is unless it was captured elsewhere.
  void give_work(Handle handle, WorkRow& work);

  // Writes them as they are for now, so that a commit holds every event swept so far.
  void save_drafts();

 private:
  TraceWriter& writer_;
  std::vector<Slice> slices_;
  std::vector<Handle> free_;
};

}  // namespace ridgeline
