#include "analyzer/ingest/ingest.h"

#include <algorithm>

#include "analyzer/ingest/files/progress.h"

namespace ridgeline {
namespace {

constexpr int64_t kEventsBetweenSizeChecks = 256;
constexpr int64_t kBytesPerWorkRow = 90;

// Leaves room for the rows and tiles that are still in memory.
int64_t with_headroom(int64_t limit_bytes) { return limit_bytes - limit_bytes / 20 - (128 << 10); }

}  // namespace

Ingest::Ingest(const fs::path& path, const IngestOptions& options)
    : writer_(path, options.durability, options.events_per_tile),
      sorter_(options.scratch_folder, options.events_in_memory),
      sweep_(writer_),
      size_limit_bytes_(options.size_limit_bytes) {}

// Calls stop early enough for their work to fit too, so that the trace ends at one time on every track.
bool Ingest::has_room_for(const Event& event) {
  if (size_limit_bytes_ == kForever) return true;
  if (swept_ % kEventsBetweenSizeChecks == 0) {
    room_bytes_ = with_headroom(size_limit_bytes_) - writer_.size_bytes();
    reached_size_limit_ = reached_size_limit_ || room_bytes_ < sweep_.waiting_launches() * kBytesPerWorkRow;
  }
  if (!reached_size_limit_ || (room_bytes_ > 0 && sweep_.awaits(event))) return true;
  if (event.type != EventType::end) header().count(Anomaly::size_limit_reached);
  return false;
}

void Ingest::add_format(const std::string& format) {
  std::string& source = header().source;
  source = source.empty() || source == format ? format : "mixed";
}

int64_t Ingest::offset_of(int64_t origin_unix_ns) {
  if (origin_unix_ns < 0 || origin_unix_ns > kLargestTimeNs) return 0;
  header().origin_unix_ns = value_or(header().origin_unix_ns, origin_unix_ns);
  return origin_unix_ns - header().origin_unix_ns;
}

int64_t Ingest::add_input(const std::string& format, int64_t origin_unix_ns) {
  add_format(format);
  const int64_t offset_ns = offset_of(origin_unix_ns);
  reach_back_to(offset_ns);
  return offset_ns;
}

void Ingest::start_at_earliest_origin() {
  shift_ns_ = earliest_offset_ns_ == kForever ? 0 : -earliest_offset_ns_;
  Header& all = header();
  all.origin_unix_ns = minus(all.origin_unix_ns, shift_ns_);
  for (int64_t* time : {&all.start_ns, &all.end_ns}) *time = plus(*time, shift_ns_);
  for (Source& source : all.sources) source.clock_offset_ns += shift_ns_;
}

void Ingest::sweep_before(int64_t time_ns, const std::function<void(int64_t)>& on_progress) {
  sorter_.release_before(time_ns, [&](Event event) {
    if (++swept_ % kEventsBetweenReports == 0 && on_progress) on_progress(swept_);
    event.shift(shift_ns_);
    if (has_room_for(event)) sweep_.add(event);
  });
}

void Ingest::commit() {
  sweep_.save_drafts();
  writer_.commit();
}

void Ingest::finish() {
  sweep_before(kForever);
  sweep_.finish();
  writer_.finish();
}

}  // namespace ridgeline
