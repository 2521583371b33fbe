#include "analyzer/ingest/disk_budget.h"

#include <algorithm>

#include "analyzer/base/error.h"

namespace ridgeline {
namespace {

// A check stalls the thread that inserts rows, so checks are as far apart as events this large allow.
constexpr int64_t kBytesOfLargeEvent = 1000;
constexpr int64_t kFewestEventsBetweenChecks = 256;
constexpr int64_t kLeastAheadBytes = 4 << 20;
constexpr int64_t kMostAheadBytes = 64 << 20;
// The journal copies the pages that a commit changes: a few for each table, and the last ones of each lane.
constexpr int64_t kJournalBytes = 512 << 10;
constexpr int64_t kJournalBytesPerLane = 48 << 10;

// Leaves room for the rows and tiles that are still in memory.
int64_t with_headroom(int64_t limit_bytes) { return limit_bytes - limit_bytes / 20 - (128 << 10); }

}  // namespace

DiskBudget::DiskBudget(TraceWriter& writer, const fs::path& path, int64_t size_limit_bytes)
    : writer_(writer), size_limit_bytes_(size_limit_bytes), file_(path), journal_(journal_path(path)) {
  check(0);
  if (shortage_) throw Error("cannot write {}: the disk is full. Give -o a file on another one.", path.string());
}

// Calls stop early enough for their work to fit too, so that the trace ends at one time on every track.
void DiskBudget::check(int64_t awaited) {
  const int64_t size = writer_.size_bytes();
  const int64_t needed = size + awaited;
  journal_.extend_to(kJournalBytes + std::min(size, std::ssize(writer_.header().lanes) * kJournalBytesPerLane));
  const int64_t wanted = needed + needed / 16 + std::clamp(needed, kLeastAheadBytes, kMostAheadBytes);
  const int64_t limit = std::min(size_limit_bytes_, file_.extend_to(wanted));
  left_bytes_ = with_headroom(limit) - size;
  if (!shortage_ && left_bytes_ <= awaited)
    shortage_ = limit < size_limit_bytes_ ? Anomaly::disk_full : Anomaly::size_limit_reached;
  events_until_check_ = std::max((left_bytes_ - awaited) / kBytesOfLargeEvent, kFewestEventsBetweenChecks);
}

}  // namespace ridgeline
