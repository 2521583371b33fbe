#include "analyzer/ingest/operator_nesting.h"

#include <algorithm>
#include <utility>

namespace ridgeline {

void enter_operator(LiveSlices& slices, LiveSlices::Handle callee, LiveSlices::Handle caller) {
  LiveSlices::Slice& inner = slices[callee];
  const LiveSlices::Slice& outer = slices[caller];
  slices.retain(caller);
  inner.caller = caller;
  inner.forward_label = outer.forward_label;
  // The engine's slice holds the node's own, whose name may be anything.
  const int64_t sequence = inner.row.numbers[kSequenceNumber];
  if (outer.is_backward_node && known(sequence) && sequence == outer.row.numbers[kSequenceNumber])
    inner.is_backward_node = true;
  if (inner.pass == Pass::forward) inner.pass = outer.pass;
}

void make_asynchronous(LiveSlices& slices, LiveSlices::Handle handle) {
  LiveSlices::Slice& slice = slices[handle];
  slice.row.flags |= kAsynchronous;
  if (!slice.caller) return;
  accumulate(slices[*slice.caller].callee_ns, std::exchange(slice.callee_ns, 0));
  slices[*slice.caller].callees += std::exchange(slice.callees, 0);
}

void leave_operator(LiveSlices& slices, LiveSlices::Handle handle) {
  LiveSlices::Slice& slice = slices[handle];
  SliceRow& row = slice.row;
  slice.has_left = true;
  const bool takes_time = known(row.duration) && (row.flags & kAsynchronous) == 0;
  if (takes_time) row.own_ns = std::max<int64_t>(0, row.duration - slice.callee_ns);
  if (slice.namesake) {
    if (LiveSlices::Slice& child = slices[*slice.namesake]; slice.callees == 1 && takes_time) {
      child.row.flags |= kFolded;
      row.own_ns += std::exchange(child.row.own_ns, 0);
      child.folded_into = handle;
      slices.retain(handle);
    }
    slices.release(*slice.namesake);
  }
  if (!slice.caller) return;
  if (LiveSlices::Slice& outer = slices[*slice.caller]; takes_time && !outer.has_left) {
    accumulate(outer.callee_ns, row.duration);
    if (++outer.callees == 1 && outer.name == slice.name && outer.kind == slice.kind) {
      outer.namesake = handle;
      slices.retain(handle);
    }
  }
  slices.release(*slice.caller);
}

}  // namespace ridgeline
