#include "analyzer/ingest/slice_stack.h"

#include <algorithm>

#include "analyzer/ingest/operator_nesting.h"

namespace ridgeline {
namespace {

// Bounds the lanes and the work per event when a program forgets to end its ranges.
constexpr size_t kMostOpenSlices = 4096;

}  // namespace

LiveSlices::Handle SliceStack::open(const Event& event, const SliceEvent& slice, Id id) {
  close_ended_by(event.start);
  if (open_.size() >= kMostOpenSlices) {
    if (open_.front().end == kForever) {
      writer_.header().count(Anomaly::too_many_open_slices);
      lanes_.free_from(open_.front().depth, event.start);
    }
    close(0);
  }
  const bool has_end = known(slice.end);
  const int64_t end = has_end ? slice.end : kForever;
  const int64_t earliest_end = open_.empty() ? kForever : open_.back().earliest_end;
  SliceRow row{.start = event.start,
               .id = id,
               .duration = has_end ? end - event.start : kUnknown,
               .label = slice.label,
               .correlation = slice.correlation,
               .arguments = event.arguments,
               .flags = slice.flags & ~(kCrossing | kRecursive | kFolded | kAsynchronous),
               .numbers = slice.numbers};
  Open entry{.end = end, .earliest_end = std::min(end, earliest_end)};

  const SliceKind kind = slice.kind;
  has_operators_ = has_operators_ || kind == SliceKind::op;
  const auto may_hold = [&](const Open& outer) {
    return (!has_end || outer.end >= end) && (slices_[outer.slice].row.flags & kAsynchronous) == 0;
  };

  size_t least_depth = 0;
  if (nests_) {
    if (has_end && earliest_end < end) mark_crossing(row, kind);
    const auto parent = std::find_if(open_.rbegin(), open_.rend(), may_hold);
    if (parent != open_.rend()) {
      entry.parent = parent->slice;
      entry.counted_from = parent->children_end;
      if (has_end) parent->children_end = std::max(parent->children_end, end);
      slices_.retain(parent->slice);
      row.parent = slices_[parent->slice].row.id;
      least_depth = parent->depth + 1 < kMostOpenSlices ? parent->depth + 1 : 0;
    }
  }
  entry.depth = lanes_.occupy(writer_, track_, least_depth, event.start, end);
  row.lane = lanes_.id(entry.depth);
  const auto has_same_label = [&](const Open& outer) {
    return (!has_end || outer.end >= end) && slices_[outer.slice].row.label == row.label;
  };
  if (nests_ && kind == SliceKind::range && std::ranges::any_of(open_, has_same_label)) row.flags |= kRecursive;
  writer_.header().lanes[row.lane].slice_kinds |= bit(kind);
  entry.slice = slices_.add({row, kind, slice.name, slice.pass, slice.pass == Pass::backward});
  sites_.enter(slices_[entry.slice], entry.parent ? slices_[*entry.parent].site : kUnknown);
  if (nests_ && counts_in_operator_table(kind) && (row.flags & kAsynchronous) == 0) {
    const auto caller = std::find_if(open_.rbegin(), open_.rend(), [&](const Open& outer) {
      return may_hold(outer) && counts_in_operator_table(slices_[outer.slice].kind);
    });
    if (caller != open_.rend()) enter_operator(slices_, entry.slice, caller->slice);
  }
  open_.push_back(entry);
  return entry.slice;
}

// An annotation begins inside the Python frame that opens it. The frame gives way, so that in an export the annotation
// stays on the thread of the launches that it covers.
void SliceStack::mark_crossing(SliceRow& row, SliceKind kind) {
  for (const Open& entry : open_) {
    if (entry.end >= row.end()) continue;
    LiveSlices::Slice& earlier = slices_[entry.slice];
    (earlier.kind == SliceKind::generic && kind != SliceKind::generic ? earlier.row : row).flags |= kCrossing;
    if (turns_asynchronous(kind, earlier)) row.flags |= kAsynchronous;
  }
}

// Such as the annotation of a message that is received in the background.
bool SliceStack::turns_asynchronous(SliceKind kind, const LiveSlices::Slice& outlasted) const {
  return has_operators_ && kind == SliceKind::range && counts_in_operator_table(outlasted.kind) &&
         (outlasted.row.flags & kAsynchronous) == 0;
}

Id SliceStack::end(const Event& event, const EndEvent& closing) {
  close_ended_by(event.start);
  const auto begun = std::find_if(open_.rbegin(), open_.rend(),
                                  [&](const Open& entry) { return is_begin_of(entry, closing.correlation); });
  if (begun == open_.rend()) {
    writer_.header().count(Anomaly::unmatched_ends);
    return kUnknown;
  }

  LiveSlices::Slice& slice = slices_[begun->slice];
  const int64_t end = std::max(event.start, slice.row.start);
  slice.row.duration = end - slice.row.start;
  if (slice.kind != SliceKind::call || slice.row.correlation < 0) slice.row.correlation = kUnknown;
  slice.row.flags |= closing.flags;
  slice.row.arguments = writer_.merged_arguments(slice.row.arguments, event.arguments);
  slice.saved = false;
  lanes_.free_from(begun->depth, end);
  if (nests_) {
    // An asynchronous slice is already set apart, and what began after it does not cross it.
    for (auto later = open_.rbegin(); later != begun && (slice.row.flags & kAsynchronous) == 0; ++later) {
      LiveSlices::Slice& outlasting = slices_[later->slice];
      outlasting.row.flags |= kCrossing;
      if (turns_asynchronous(outlasting.kind, slice)) make_asynchronous(slices_, later->slice);
    }
    if (begun->earliest_end < end) slice.row.flags |= kCrossing;
    if (begun->parent && slices_[*begun->parent].row.end() < end) slice.row.flags |= kCrossing;
  }
  const Id id = slice.row.id;
  close(open_.rend() - begun - 1);
  return id;
}

bool SliceStack::has_begun(int64_t key) const {
  return std::ranges::any_of(open_, [&](const Open& entry) { return is_begin_of(entry, key); });
}

void SliceStack::finish() {
  while (!open_.empty()) close(open_.size() - 1);
}

bool SliceStack::has_range_at(int64_t time_ns) const {
  return std::ranges::any_of(
      open_, [&](const Open& entry) { return entry.end > time_ns && slices_[entry.slice].kind == SliceKind::range; });
}

bool SliceStack::is_compiling_at(int64_t time_ns) const {
  return std::ranges::any_of(
      open_, [&](const Open& entry) { return entry.end > time_ns && slices_[entry.slice].pass == Pass::compilation; });
}

const LiveSlices::Slice* SliceStack::innermost_operator_at(int64_t time_ns) const {
  const auto found = std::find_if(open_.rbegin(), open_.rend(), [&](const Open& entry) {
    return entry.end > time_ns && slices_[entry.slice].kind == SliceKind::op;
  });
  return found != open_.rend() ? &slices_[found->slice] : nullptr;
}

void SliceStack::retain_scopes_at(int64_t time_ns, int64_t kinds, std::vector<LiveSlices::Handle>& scopes) {
  for (const Open& entry : open_) {
    if (entry.end <= time_ns || (bit(slices_[entry.slice].kind) & kinds) == 0) continue;
    slices_.retain(entry.slice);
    scopes.push_back(entry.slice);
  }
}

Id SliceStack::operator_at(int64_t time_ns) {
  Id label = kUnknown;
  Id site = kUnknown;
  for (const Open& entry : open_) {
    const LiveSlices::Slice& slice = slices_[entry.slice];
    if (entry.end < time_ns || slice.kind != SliceKind::op) continue;
    if (!known(label) && !sites_.is_annotation(slice.name)) label = slice.row.label;
    site = value_or(slice.site, site);
  }
  return known(label) ? sites_.label_at(label, site) : kUnknown;
}

void SliceStack::close_ended_by(int64_t time_ns) {
  for (size_t position = open_.size(); !open_.empty() && open_.back().earliest_end <= time_ns;) {
    if (open_[--position].end <= time_ns) close(position);
  }
}

void SliceStack::close(size_t position) {
  const Open entry = open_[position];
  open_.erase(open_.begin() + static_cast<ptrdiff_t>(position));
  for (size_t i = position; i < open_.size(); ++i) {
    open_[i].earliest_end = std::min(open_[i].end, i > 0 ? open_[i - 1].earliest_end : kForever);
  }
  const SliceRow& row = slices_[entry.slice].row;
  if (!known(row.duration)) writer_.header().count(Anomaly::unfinished_slices);
  writer_.draw(row);
  if ((row.flags & kFailed) != 0) writer_.header().count(Anomaly::failed_calls);
  if (nests_ && counts_in_operator_table(slices_[entry.slice].kind)) leave_operator(slices_, entry.slice);
  if (entry.parent) {
    SliceRow& parent = slices_[*entry.parent].row;
    // A slice that turned out to outlast its parent is not its child.
    if (known(row.duration) && row.end() <= parent.end()) {
      accumulate(parent.child_ns, row.end() - std::clamp(entry.counted_from, row.start, row.end()));
    }
    slices_.release(*entry.parent);
  }
  slices_.release(entry.slice);
}

}  // namespace ridgeline
