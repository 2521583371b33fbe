#include "collector/spool/stream.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <utility>

#include "collector/spool/pager.h"
#include "collector/spool/shut_out.h"

namespace ridgeline::spool {
namespace {

constexpr int64_t kRetryAfterFailureNs = 50'000'000;
constexpr int64_t kBusyFillingNs = 500'000'000;

constexpr size_t definition_bytes(size_t length) {
  return (sizeof(Definition) + length + kRecordAlignment - 1) / kRecordAlignment * kRecordAlignment;
}

}  // namespace

bool Stream::prepare(size_t record_bytes, std::initializer_list<Attachment> attachments) {
  const Phase phase = control().phase.load(std::memory_order_relaxed);
  if (phase == Phase::closed) return false;
  if (phase == Phase::full) {
    count(control().disk_is_full ? Anomaly::disk_full : Anomaly::size_limit_reached);
    return false;
  }
  size_t needed = record_bytes;
  bool describable = true;
  for (const Attachment& attachment : attachments) {
    needed += definition_bytes(attachment.bytes.size());
    describable = describable && attachment.bytes.size() <= kMaxDefinitionBytes;
  }
  if (!describable || (needed > segment_.size - used_ && !start_segment(needed))) {
    if (control().phase != Phase::closed && !has_reported_shut_out())
      count(describable ? Anomaly::spool_records_dropped : Anomaly::collector_errors);
    return false;
  }
  if (used_ + needed > segment_.populated) segment_.populate(used_ + needed);
  for (const Attachment& attachment : attachments) *attachment.field = define(attachment);
  return true;
}

bool Stream::start_segment(size_t needed_bytes) {
  const int64_t time_ns = now_ns();
  if (time_ns < next_attempt_ns_) return false;
  const int program_errno = errno;
  const auto make = [&](size_t most_bytes) {
    return Segment::make(std::max(std::clamp(size_t{segment_.size} * 2, kFirstSegmentBytes, most_bytes),
                                  std::bit_ceil(sizeof(SegmentHeader) + needed_bytes)),
                         pending_since_ns_, promises_);
  };
  const bool is_busy = segment_.size >= kUsualSegmentBytes && time_ns - segment_since_ns_ < kBusyFillingNs;
  Segment next = is_busy ? make(kLargestSegmentBytes) : Segment{};
  if (!next) next = make(kUsualSegmentBytes);
  if (next) {
    segment_since_ns_ = time_ns;
    const Segment full = std::exchange(segment_, next);
    used_ = sizeof(SegmentHeader);
    std::ranges::fill(definitions_, Bucket{});
    if (full) full.seal();
    if (segment_.size >= kUsualSegmentBytes) populate_in_background(segment_);
    release(full);
    definitions_.resize(std::max(kFewestBuckets, segment_.size / kSegmentBytesPerBucket));
  } else {
    next_attempt_ns_ = now_ns() + kRetryAfterFailureNs;
  }
  errno = program_errno;
  return static_cast<bool>(next);
}

Ref Stream::define(const Attachment& attachment) {
  const std::string_view bytes = attachment.bytes;
  if (bytes.empty()) return 0;
  if (const Ref defined = find(attachment); defined != 0) return defined;
  Bucket& bucket = definitions_[bucket_of(attachment.hash)];
  const size_t size = definition_bytes(bytes.size());
  const Definition definition{{Definition::kType, static_cast<uint16_t>(size / kRecordAlignment)},
                              static_cast<uint32_t>(bytes.size())};
  std::shift_right(bucket.begin(), bucket.end(), 1);
  bucket[0] = {attachment.hash, definition.length, used_};
  std::memcpy(segment_.memory + used_, &definition, sizeof(definition));
  bytes.copy(segment_.memory + used_ + sizeof(definition), bytes.size());
  used_ += static_cast<uint32_t>(size);
  return bucket[0].ref;
}

std::string describe_device(const DeviceDescription& device, std::string_view api, std::string_view name,
                            std::string_view identity) {
  std::string description;
  pack(description, device);
  for (const std::string_view text : {api, name, identity}) pack_text(description, text);
  return description;
}

}  // namespace ridgeline::spool
