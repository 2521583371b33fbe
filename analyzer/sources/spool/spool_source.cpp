#include "analyzer/sources/spool/spool_source.h"

#include <fcntl.h>

#include <algorithm>
#include <csignal>

namespace ridgeline {
namespace {

std::string_view view_of(const Mapping& mapping) { return {mapping.bytes().data(), mapping.bytes().size()}; }

}  // namespace

SpoolCut SpoolCut::load(const Database& database, const Header& header) {
  SpoolCut cut{.watermark_ns = header.watermark_ns};
  for (Statement select(database, "SELECT * FROM spool_positions"); select.step();) {
    cut.positions.emplace(select.text(0), select.integer(1));
  }
  return cut;
}

void SpoolSource::attach(Ingest& ingest, int64_t since_ns) {
  ingest_ = &ingest;
  origin_ns_ = folder_.control().origin_ns;
  since_ns_ = since_ns;
  abandoned_with_records_ = 0;
  ranks_.learn_stored(ingest.header());
  try {
    if (known(since_ns)) facts_.restate(ingest, host_, since_ns - 1);
  } catch (const DamagedSpool&) {
    ingest.header().count(Anomaly::spool_damaged);
  }
}

void SpoolSource::detach() {
  ingest_ = nullptr;
  for (auto& [name, segment] : segments_) {
    segment.decoder = nullptr;
    segment.pass_over();
  }
}

void SpoolSource::skim() {
  poll();
  delete_segments_before(kForever);
}

int64_t SpoolSource::poll() {
  const int64_t expected = int64_t{folder_.control().segments_made} - folder_.control().segments_accounted_for;
  for (const fs::path& path : folder_.segments()) segments_.try_emplace(path.filename());
  missing_segments_ = std::max(missing_segments_, expected - std::ssize(segments_));
  has_live_writers_ = false;
  int64_t pending_since_ns = kForever;
  for (auto& [name, segment] : segments_) {
    if (segment.done) continue;
    try {
      pending_since_ns = std::min(pending_since_ns, poll(name, segment));
    } catch (const DamagedSpool&) {
      give_up(segment);
    }
  }
  return pending_since_ns;
}

int64_t SpoolSource::earliest() const {
  int64_t earliest_ns = kForever;
  for (const auto& [name, segment] : segments_) earliest_ns = std::min(earliest_ns, segment.due_ns);
  return earliest_ns;
}

int64_t SpoolSource::backlog() const {
  int64_t records = 0;
  for (const auto& [name, segment] : segments_) records += segment.waiting_records;
  return records;
}

void SpoolSource::decode_before(int64_t time_ns) {
  for (auto& [name, segment] : segments_) {
    if (segment.due_ns >= time_ns) continue;
    try {
      decode(name, segment);
    } catch (const DamagedSpool&) {
      give_up(segment);
    }
    segment.pass_over();
    if (segment.done) close(segment);
  }
}

void SpoolSource::open(const std::string& name, Segment& segment) const {
  if (!segment.mapping.bytes().empty()) return;
  Mapping mapping(open_file(folder_.path() / name, O_RDONLY | O_NONBLOCK), false);
  const std::string_view bytes = view_of(mapping);
  require_intact(bytes.size() >= sizeof(spool::SegmentHeader));
  const auto& header = header_of(bytes);
  require_intact(header.magic.load(std::memory_order_acquire) == spool::kSegmentMagic &&
                 header.version == spool::kVersion);
  segment.bytes = std::ssize(bytes);
  segment.mapping = std::move(mapping);
}

int64_t SpoolSource::poll(const std::string& name, Segment& segment) {
  open(name, segment);
  const auto& header = header_of(view_of(segment.mapping));
  // In this order: a writer publishes its records before it withdraws a promise, seals, or dies.
  const bool sealed = header.sealed.load(std::memory_order_acquire) != 0;
  const bool abandoned = !sealed && !is_locked(folder_.path() / name);
  // The lock alone would do on Linux, but deleting a live segment must not rest on how a sandbox imitates flock.
  const bool dead = abandoned && (header.pid <= 0 || (kill(header.pid, 0) != 0 && errno == ESRCH));
  const int64_t pending_ns = header.pending_since_ns.load(std::memory_order_acquire);
  ranks_.learn_environment(header);
  look_through(segment, header.committed.load(std::memory_order_acquire));

  require_intact(pending_ns >= 0);
  const int64_t pending_since_ns = pending_ns == kForever ? kForever : pending_ns - origin_ns_;
  const bool is_hint = header.promises_are_records == 0;
  // A writer that sealed this segment has repeated its promise in the next one.
  segment.pending_since_ns =
      is_hint || header.sealed.load(std::memory_order_acquire) != 0 ? kForever : pending_since_ns;
  if (dead && segment.pending_since_ns != kForever) ++abandoned_with_records_;
  has_live_writers_ = has_live_writers_ || (!sealed && !abandoned);
  if (sealed || dead) close(segment);
  // A call from an earlier window may never report its end.
  return abandoned || (is_hint && pending_since_ns < since_ns_) ? kForever : pending_since_ns;
}

void SpoolSource::look_through(Segment& segment, size_t committed) {
  const std::string_view bytes = view_of(segment.mapping);
  // A file that is cut short is read up to the cut.
  while (segment.polled_until < committed) {
    const std::string_view record = record_at(bytes, segment.polled_until, std::min(committed, bytes.size()));
    const int64_t due_ns = due_time_of(record);
    facts_.learn(bytes, record);
    if (type_of(record) == spool::RecordType::process_group)
      ranks_.learn_group(header_of(bytes), ByteReader(record).take<spool::ProcessGroup>().place);
    segment.polled_until += record.size();
    if (ingest_ == nullptr) segment.position = segment.polled_until;
    if (ingest_ == nullptr || type_of(record) == spool::RecordType::definition) continue;
    segment.due_ns = std::min(segment.due_ns, std::clamp(due_ns, -kLargestTimeNs, kLargestTimeNs) - origin_ns_);
    ++segment.waiting_records;
  }
}

void SpoolSource::decode(const std::string& name, Segment& segment) {
  const auto stored = already_stored_.positions.find(name);
  const int64_t stored_until = stored != already_stored_.positions.end() ? stored->second : 0;
  open(name, segment);
  const std::string_view bytes = view_of(segment.mapping);
  if (segment.decoder == nullptr)
    segment.decoder = std::make_unique<SegmentDecoder>(ingest_->writer(), texts_, bytes, host_, origin_ns_);
  while (segment.position < segment.polled_until) {
    const std::string_view record = record_at(bytes, segment.position, segment.polled_until);
    segment.position += record.size();
    if (type_of(record) == spool::RecordType::definition || ingest_->refuses_record()) continue;
    std::optional<Event> event = segment.decoder->decode(record);
    if (!event || (event->start < since_ns_ && type_of(record) != spool::RecordType::allocation)) continue;
    event->start = std::max(event->start, since_ns_);
    const int64_t sweep_ns = event->sweep_time();
    segment.latest_sweep_ns = std::max(segment.latest_sweep_ns, sweep_ns);
    const bool is_stored =
        static_cast<int64_t>(segment.position) <= stored_until && sweep_ns < already_stored_.watermark_ns;
    if (!is_stored) ingest_->add(*event);
  }
}

// What lies before the damage is still decoded.
void SpoolSource::give_up(Segment& segment) {
  if (ingest_ != nullptr && !std::exchange(segment.is_damaged, true)) ingest_->header().count(Anomaly::spool_damaged);
  close(segment);
}

void SpoolSource::close(Segment& segment) {
  segment.done = true;
  segment.pending_since_ns = kForever;
  segment.decoder = nullptr;
  segment.mapping = {};
}

void SpoolSource::commit(int64_t watermark_ns) {
  const Database& database = ingest_->writer().database();
  database.execute("DELETE FROM spool_positions");
  Statement insert(database, "INSERT INTO spool_positions VALUES (?,?)");
  for (const auto& [name, segment] : segments_) insert.with(name, static_cast<int64_t>(segment.position)).step();
  ingest_->header().watermark_ns = watermark_ns;
  ranks_.assign(ingest_->header());
  ingest_->commit();
  delete_segments_before(watermark_ns);
}

void SpoolSource::delete_segments_before(int64_t watermark_ns) {
  std::erase_if(segments_, [&](const auto& entry) {
    const auto& [name, segment] = entry;
    const bool is_stored = segment.done && segment.waiting_records == 0 && segment.latest_sweep_ns < watermark_ns;
    if (!is_stored || !folder_.remove_segment(name)) return false;
    folder_.control().free_bytes += segment.bytes;
    return true;
  });
}

void SpoolSource::count_losses(int64_t end_ns) {
  Header& header = ingest_->header();
  facts_.name_threads(header);
  ranks_.assign(header);
  for (size_t i = 0; i < kAnomalyCount; ++i) {
    counted_losses_.at(i) = folder_.control().anomalies.at(i);
    header.count(static_cast<Anomaly>(i), static_cast<int64_t>(counted_losses_.at(i) & kForever));
  }
  header.count(Anomaly::spool_damaged, missing_segments_);
  const auto owes_records = [&](const auto& entry) { return entry.second.pending_since_ns < end_ns; };
  header.count(Anomaly::records_withheld, abandoned_with_records_ + std::ranges::count_if(segments_, owes_records));
}

void SpoolSource::forget_losses() {
  folder_.control().segments_accounted_for += std::exchange(missing_segments_, 0);
  for (size_t i = 0; i < kAnomalyCount; ++i) {
    if (!lasts(static_cast<Anomaly>(i))) folder_.control().anomalies.at(i) -= counted_losses_.at(i);
  }
}

}  // namespace ridgeline
