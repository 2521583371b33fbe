// Nests the slices of one track, which arrive in order of their starts.
#pragma once

#include <optional>

#include "analyzer/ingest/event.h"
#include "analyzer/ingest/lane_set.h"
#include "analyzer/ingest/site_nesting.h"

namespace ridgeline {

class SliceStack {
 public:
  // Without `nests`, slices only share the track: none is another's parent.
  SliceStack(TraceWriter& writer, LiveSlices& slices, SiteNesting& sites, Id track, bool nests)
      : writer_(writer), slices_(slices), sites_(sites), track_(track), nests_(nests) {}

  // For a slice or a begin. The handle is good until the next call.
  LiveSlices::Handle open(const Event& event, const SliceEvent& slice, Id id);
  // Returns the id of the slice that it ends, if one has begun.
  Id end(const Event& event, const EndEvent& closing);
  [[nodiscard]] bool has_begun(int64_t key) const;
  void finish();

  // Adds the slices of these kinds, given as bits, that are open at this time, outermost first, and retains each.
  void retain_scopes_at(int64_t time_ns, int64_t kinds, std::vector<LiveSlices::Handle>& scopes);
  [[nodiscard]] bool has_range_at(int64_t time_ns) const;
  [[nodiscard]] bool is_compiling_at(int64_t time_ns) const;
  // Null if there is none. Good until the next slice is opened.
  [[nodiscard]] const LiveSlices::Slice* innermost_operator_at(int64_t time_ns) const;
  // The label of the outermost operator that is open at this time, with the innermost site; kUnknown outside any.
  Id operator_at(int64_t time_ns);

 private:
  struct Open {
    LiveSlices::Handle slice;
    std::optional<LiveSlices::Handle> parent;
    size_t depth;
    int64_t end;           // kForever until it is known
    int64_t earliest_end;  // of this one and all before it
    // Children that overlap each other count once in their parent.
    int64_t children_end = kUnknown;
    int64_t counted_from = kUnknown;
  };

  [[nodiscard]] bool is_begin_of(const Open& entry, int64_t key) const {
    return entry.end == kForever && slices_[entry.slice].row.correlation == key;
  }
  void mark_crossing(SliceRow& row, SliceKind kind);
  [[nodiscard]] bool turns_asynchronous(SliceKind kind, const LiveSlices::Slice& outlasted) const;
  void close_ended_by(int64_t time_ns);
  void close(size_t position);

  TraceWriter& writer_;
  LiveSlices& slices_;
  SiteNesting& sites_;
  Id track_;
  bool nests_;
  bool has_operators_ = false;
  LaneSet lanes_;
  std::vector<Open> open_;  // in order of their starts
};

}  // namespace ridgeline
