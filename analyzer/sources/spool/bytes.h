// Checked reading of a spool's bytes, which the recorded program could have overwritten.
#pragma once

#include <cstdint>
#include <cstring>
#include <exception>
#include <string_view>

#include "schemas/spool.h"

namespace ridgeline {

struct DamagedSpool : std::exception {};

inline void require_intact(bool condition) {
  if (!condition) throw DamagedSpool();
}

class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] bool empty() const { return bytes_.empty(); }

  std::string_view take_bytes(size_t count) {
    require_intact(count <= bytes_.size());
    const std::string_view taken = bytes_.substr(0, count);
    bytes_.remove_prefix(count);
    return taken;
  }

  template <class Value>
  Value take() {
    Value value{};
    std::memcpy(static_cast<void*>(&value), take_bytes(sizeof(value)).data(), sizeof(value));
    return value;
  }

  std::string_view take_text() { return take_bytes(take<uint32_t>()); }

 private:
  std::string_view bytes_;
};

// `segment` is a whole file, from its header on.
inline const spool::SegmentHeader& header_of(std::string_view segment) {
  return *reinterpret_cast<const spool::SegmentHeader*>(segment.data());
}

inline std::string_view record_at(std::string_view segment, size_t position, size_t committed) {
  require_intact(position < committed && committed <= segment.size());
  ByteReader rest(segment.substr(position, committed - position));
  const auto header = ByteReader(rest).take<spool::RecordHeader>();
  require_intact(header.words > 0);
  return rest.take_bytes(size_t{header.words} * spool::kRecordAlignment);
}

inline spool::RecordType type_of(std::string_view record) {
  return ByteReader(record).take<spool::RecordHeader>().type;
}

// On the spool's clock. What has no time is due at once.
inline int64_t due_time_of(std::string_view record) {
  using namespace spool;
  ByteReader reader(record);
  switch (type_of(record)) {
    case RecordType::unwritten: break;
    case RecordType::definition:
    case RecordType::thread_name:
    case RecordType::process_group:
    case RecordType::note: return 0;
    case RecordType::call: return reader.take<Call>().start_ns;
    case RecordType::stream_wait: return reader.take<StreamWait>().start_ns;
    case RecordType::begin: return reader.take<Begin>().time_ns;
    case RecordType::end: return reader.take<End>().time_ns;
    case RecordType::overhead: return reader.take<Overhead>().start_ns;
    case RecordType::inspection: return reader.take<Inspection>().start_ns;
    case RecordType::work: return reader.take<spool::Work>().start_ns;
    case RecordType::allocation: return reader.take<Allocation>().time_ns;
    case RecordType::operator_begin: return reader.take<spool::Operator>().time_ns;
    case RecordType::operator_end: return reader.take<OperatorEnd>().time_ns;
    case RecordType::sample: return reader.take<Sample>().time_ns;
    case RecordType::tensor_memory: return reader.take<TensorMemory>().time_ns;
  }
  throw DamagedSpool();
}

inline std::string_view definition_in(std::string_view segment, spool::Ref ref) {
  if (ref == 0) return {};
  require_intact(ref < segment.size());
  ByteReader reader(segment.substr(ref));
  const auto definition = reader.take<spool::Definition>();
  require_intact(definition.header.type == spool::RecordType::definition);
  return reader.take_bytes(definition.length);
}

template <class Enum>
Enum checked(Enum value, Enum last) {
  require_intact(value >= Enum{} && value <= last);
  return value;
}

}  // namespace ridgeline
