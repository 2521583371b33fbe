// Appends records to a series of memory-mapped segments. One thread uses a stream at a time.
#pragma once

#include <array>
#include <cstring>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "collector/spool/segment.h"
#include "collector/spool/session.h"

namespace ridgeline::spool {

// Bytes that many records refer to, hashed once.
struct HashedBytes {
  explicit HashedBytes(std::string given = {}) : bytes(std::move(given)), hash(std::hash<std::string_view>{}(bytes)) {}

  std::string bytes;
  size_t hash;
};

// Bytes that a record refers to, and the field that receives the reference.
struct Attachment {
  Attachment(Ref* to, std::string_view given)
      : field(to), bytes(given), hash(given.empty() ? 0 : std::hash<std::string_view>{}(given)) {}
  Attachment(Ref* to, const HashedBytes& given) : field(to), bytes(given.bytes), hash(given.hash) {}

  Ref* field;
  std::string_view bytes;
  size_t hash;
};

class Stream {
 public:
  explicit Stream(Promises promises = Promises::hints) : promises_(promises) {}

  // Drops and counts the record if the spool has no room. Never waits.
  template <class Record>
  void append(Record& record, std::initializer_list<Attachment> attachments = {}) {
    static_assert(sizeof(Record) % kRecordAlignment == 0);
    if (!is_ready_for(sizeof(Record), attachments) && !prepare(sizeof(Record), attachments)) return;
    record.header = {Record::kType, sizeof(Record) / kRecordAlignment};
    std::memcpy(segment_.memory + used_, &record, sizeof(Record));
    used_ += sizeof(Record);
    segment_.header().committed.store(used_, std::memory_order_release);
    // A store that misses the cache stalls the program's next atomic instruction.
    __builtin_prefetch(segment_.memory + std::min(used_ + kBytesFetchedAhead, segment_.size), 1);
  }

  // A hint that a record will soon refer to these bytes.
  void expect(const HashedBytes& attachment) const { __builtin_prefetch(&definitions_[bucket_of(attachment.hash)]); }

  // Tells the launcher that events starting at `time_ns` or later are still to come; kForever takes that back.
  void set_pending_since(int64_t time_ns) {
    pending_since_ns_ = time_ns;
    if (segment_) {
      segment_.header().pending_since_ns.store(time_ns, std::memory_order_release);
    } else if (time_ns != kForever) {
      start_segment(0);
    }
  }

 private:
  static constexpr uint32_t kBytesFetchedAhead = 512;
  static constexpr size_t kFewestBuckets = 256, kSegmentBytesPerBucket = 2048;

  // The usual case of prepare(): there is room, and the attachments are defined already.
  [[gnu::always_inline]] bool is_ready_for(size_t record_bytes, std::initializer_list<Attachment> attachments) {
    bool is_ready = control().phase.load(std::memory_order_relaxed) == Phase::recording &&
                    used_ + record_bytes <= segment_.populated;
#pragma GCC unroll 4
    for (const Attachment& attachment : attachments) {
      *attachment.field = attachment.bytes.empty() ? 0 : find(attachment);
      is_ready = is_ready && (*attachment.field != 0 || attachment.bytes.empty());
    }
    return is_ready;
  }
  [[nodiscard]] size_t bucket_of(size_t hash) const { return hash & (definitions_.size() - 1); }
  [[nodiscard]] Ref find(const Attachment& attachment) const {
    for (const Defined& defined : definitions_[bucket_of(attachment.hash)]) {
      if (defined.hash == attachment.hash && defined.length == attachment.bytes.size()) return defined.ref;
    }
    return 0;
  }
  bool prepare(size_t record_bytes, std::initializer_list<Attachment> attachments);
  bool start_segment(size_t needed_bytes);
  Ref define(const Attachment& attachment);

  Promises promises_;
  Segment segment_;
  uint32_t used_ = 0;
  int64_t pending_since_ns_ = kForever;
  int64_t next_attempt_ns_ = 0;
  int64_t segment_since_ns_ = 0;
  // The segment's definitions, known by hash and length alone: comparing their bytes would miss the cache each time.
  struct Defined {
    size_t hash = 0;
    uint32_t length = 0;
    Ref ref = 0;
  };
  struct alignas(64) Bucket : std::array<Defined, 4> {};  // one that overflows only repeats a definition
  std::vector<Bucket> definitions_{kFewestBuckets};
};

// Cuts text to kMaxTextBytes, counting the cut.
inline std::string_view limited(std::string_view text) {
  if (text.size() > kMaxTextBytes) count(Anomaly::text_truncated);
  return text.substr(0, kMaxTextBytes);
}
inline std::string_view limited(const char* text) { return text != nullptr ? limited(std::string_view(text)) : ""; }

// Build the descriptions of schemas/spool.h.
template <class Struct>
void pack(std::string& description, const Struct& value) {
  static_assert(std::has_unique_object_representations_v<Struct>, "padding would defeat comparing by bytes");
  description.append(reinterpret_cast<const char*>(&value), sizeof(value));
}
inline void pack_text(std::string& description, std::string_view text) {
  text = limited(text);
  pack(description, static_cast<uint32_t>(text.size()));
  description.append(text);
}
std::string describe_device(const DeviceDescription& device, std::string_view api, std::string_view name,
                            std::string_view identity);

}  // namespace ridgeline::spool
