#include "analyzer/ingest/live_slices.h"

#include <algorithm>
#include <utility>

namespace ridgeline {

LiveSlices::Handle LiveSlices::add(const SliceRow& row, SliceKind kind) {
  if (free_.empty()) {
    free_.push_back(static_cast<Handle>(slices_.size()));
    slices_.emplace_back();
  }
  const Handle handle = free_.back();
  free_.pop_back();
  slices_[handle] = {.row = row, .kind = kind, .references = 1};
  return handle;
}

void LiveSlices::release(Handle handle) {
  Slice& slice = slices_[handle];
  if (--slice.references > 0) return;
  writer_.write(slice.row);
  writer_.totals_at<SliceTotals>(slice.row.start, {slice.row.label}).add(slice.row, Precision::bucketed);
  free_.push_back(handle);
}

void LiveSlices::credit_work(Handle handle, const WorkRow& work) {
  SliceRow& row = slices_[handle].row;
  row.gpu_count = value_or(row.gpu_count, 0) + 1;
  if (!known(work.duration)) return;
  row.gpu_ns = value_or(row.gpu_ns, 0);
  accumulate(row.gpu_ns, work.duration);
  row.gpu_start_lag = std::min(value_or(row.gpu_start_lag, kForever), work.start - row.start);
  row.gpu_end_lag = std::max(row.gpu_end_lag, work.end() - row.start);
}

void LiveSlices::save_drafts() {
  for (Slice& slice : slices_) {
    if (slice.references > 0 && !std::exchange(slice.saved, true)) writer_.write(slice.row);
  }
}

}  // namespace ridgeline
