#include "collector/nvtx/payloads.h"

#include <pthread.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "collector/nvtx/text.h"
#include "collector/spool/session.h"

namespace ridgeline::nvtx {
namespace {

// An entry's flags.
constexpr uint64_t kPointer = 1 << 1;
constexpr uint64_t kOffsetFromBase = 1 << 2;
constexpr uint64_t kOffsetFromHere = 1 << 3;
constexpr uint64_t kArrayBits = 7 << 4;
constexpr uint64_t kFixedLength = 1 << 4;
constexpr uint64_t kZeroTerminated = 2 << 4;
constexpr uint64_t kLengthInEntry = 3 << 4;
constexpr uint64_t kDeepCopy = 1 << 8;
constexpr uint64_t kHidden = 1 << 9;
constexpr uint64_t kMessage = 1 << 10;

// An entry's types.
constexpr uint64_t kCategory = 68;
constexpr uint64_t kFirstString = 75;
constexpr uint64_t kUtf16 = 77;
constexpr uint64_t kUtf32 = 78;
constexpr uint64_t kRegisteredString = 80;

// Bits of `valid_fields`.
constexpr uint64_t kHasName = 1 << 1;
constexpr uint64_t kHasEnumId = 1 << 5;
constexpr uint64_t kHasSize = 1 << 6;
constexpr uint64_t kHasPacking = 1 << 7;
constexpr uint64_t kHasId = 1 << 8;

constexpr uint64_t kDynamicSchema = 2;  // those after it are unions
constexpr uint64_t kFirstGivenId = uint64_t{1} << 32;

struct Layout {
  size_t size = 0;  // 0 if unknown
  size_t alignment = 1;
};

struct Field {
  uint64_t flags;
  uint64_t type;
  uint64_t length;
  std::optional<size_t> offset;  // without one, it follows the field before it
  Layout element;                // of its type, wherever that is kept
  size_t alignment = 1;
  std::string_view name;

  [[nodiscard]] bool is_string() const { return type >= kFirstString && type <= kUtf32; }
  [[nodiscard]] uint64_t array_kind() const {
    return (flags & kArrayBits) == 0 && is_string() && length > 0 ? kFixedLength : flags & kArrayBits;
  }
  [[nodiscard]] bool is_pointer() const {
    return (flags & (kPointer | kDeepCopy)) != 0 || (is_string() && array_kind() == 0 && !is_offset());
  }
  [[nodiscard]] bool is_offset() const { return (flags & (kOffsetFromBase | kOffsetFromHere)) != 0; }
  [[nodiscard]] bool is_wanted() const { return (flags & kMessage) != 0 || type == kCategory || !name.empty(); }
  // The room that it takes in a payload; 0 if that is not always the same.
  [[nodiscard]] size_t fixed_size() const {
    if (is_pointer()) return sizeof(void*);
    if (is_offset()) return 0;
    return array_kind() == 0 ? element.size : array_kind() == kFixedLength ? element.size * length : 0;
  }
};

struct Schema {
  std::string name;
  Layout layout;
  std::vector<Field> fields;  // up to the last that is wanted
};

struct Schemas {
  std::mutex mutex;
  std::map<std::pair<int64_t, uint64_t>, std::shared_ptr<const Schema>> by_domain_and_id;
  uint64_t next_id = kFirstGivenId;

  Schemas() {
    const auto unlock = [] { spool::immortal<Schemas>().mutex.unlock(); };
    pthread_atfork([] { spool::immortal<Schemas>().mutex.lock(); }, unlock, unlock);
  }
};

[[maybe_unused]] const bool kHasSchemas = spool::make_at_load(spool::immortal<Schemas>);

uint64_t add_schema(const Domain& domain, uint64_t id, Schema schema) {
  auto& schemas = spool::immortal<Schemas>();
  const std::lock_guard lock(schemas.mutex);
  if (id == 0) id = schemas.next_id++;
  schemas.by_domain_and_id[{domain.number, id}] = std::make_shared<Schema>(std::move(schema));
  return id;
}

std::shared_ptr<const Schema> find_schema(const Domain& domain, uint64_t id) {
  auto& schemas = spool::immortal<Schemas>();
  const std::lock_guard lock(schemas.mutex);
  const auto found = schemas.by_domain_and_id.find({domain.number, id});
  return found != schemas.by_domain_and_id.end() ? found->second : nullptr;
}

// NVTX_PAYLOAD_ENTRY_TYPE_*, on 64-bit Linux. A string's is that of a code unit.
size_t size_of_basic_type(uint64_t type) {
  const auto is_among = [&](std::initializer_list<uint64_t> types) { return std::ranges::count(types, type) > 0; };
  if (is_among({1, 2, 11, 12, 25, 32, 75, 76})) return 1;
  if (is_among({3, 4, 13, 14, 26, 42, 50, 77})) return 2;
  if (is_among({5, 6, 15, 16, 19, 24, 27, 43, 52, 68, 69, 71, 73, 78})) return 4;
  if (is_among({7, 8, 9, 10, 17, 18, 20, 22, 23, 44, 70, 72, 74, 80})) return 8;
  return is_among({21, 33, 34, 45}) ? 16 : 0;
}

Layout layout_of(const Domain& domain, uint64_t type) {
  if (const size_t size = size_of_basic_type(type)) return {size, size};
  const std::shared_ptr<const Schema> nested = find_schema(domain, type);
  return nested != nullptr ? nested->layout : Layout{};
}

spool::PayloadType kind_of_number(uint64_t type) {
  const auto is_among = [&](std::initializer_list<uint64_t> types) { return std::ranges::count(types, type) > 0; };
  if (is_among({1, 3, 5, 7, 9, 11, 13, 15, 17})) return spool::PayloadType::signed_integer;
  if (is_among({2, 4, 6, 8, 10, 12, 14, 16, 18, 22, 32})) return spool::PayloadType::unsigned_integer;
  return is_among({19, 20, 43, 44}) ? spool::PayloadType::real : spool::PayloadType::none;
}

size_t aligned(size_t offset, size_t alignment) { return (offset + alignment - 1) / alignment * alignment; }

// Walks one payload. No read leaves it, except through its pointers.
class PayloadReader {
 public:
  PayloadReader(const Schema& schema, const Payload& payload) : fields_(schema.fields), payload_(payload) {}

  void read(Annotation& annotation, std::string& storage) {
    size_t next = 0;  // after the field before, or 0 if its end is not known
    for (const Field& field : fields_) {
      std::optional<size_t> offset = field.offset;
      if (!offset && next != 0) offset = aligned(next, field.alignment);
      offsets_.push_back(offset);
      next = 0;
      if (!offset || *offset >= payload_.size) continue;
      if (field.type == kCategory) annotation.category = number_at(*offset, sizeof(uint32_t)).value_or(0);
      if (auto text = (field.flags & kMessage) != 0 ? text_of(field, *offset) : std::nullopt)
        annotation.message = storage = std::move(*text);
      if ((field.flags & (kMessage | kHidden)) == 0 && !field.name.empty())
        add_value(field, *offset, annotation.values);
      if (const std::optional<size_t> size = size_of(field, *offset)) next = *offset + *size;
    }
  }

 private:
  void add_value(const Field& field, size_t offset, std::vector<PayloadValue>& values) const {
    using spool::PayloadType;
    PayloadValue value{field.name, kind_of_number(field.type)};
    const bool is_plain = !field.is_pointer() && !field.is_offset() && field.array_kind() == 0;
    const size_t size = field.element.size;
    const std::optional<uint64_t> bits = is_plain ? number_at(offset, size) : std::nullopt;
    if (field.type == kRegisteredString && bits.value_or(0) != 0) {
      values.push_back({field.name, PayloadType::text, 0, std::bit_cast<const std::string*>(*bits)});
    } else if (bits && value.type != PayloadType::none) {
      const size_t spare = 64 - 8 * size;
      value.bits = *bits;
      if (value.type == PayloadType::signed_integer) value.bits = static_cast<int64_t>(*bits << spare) >> spare;
      if (value.type == PayloadType::real && size == sizeof(float))
        value.bits = std::bit_cast<uint64_t>(double{std::bit_cast<float>(static_cast<uint32_t>(*bits))});
      values.push_back(value);
    } else if (std::optional<std::string> text = field.is_string() ? text_of(field, offset) : std::nullopt) {
      values.push_back({field.name, PayloadType::text, 0, nullptr, std::move(*text)});
    }
  }

  [[nodiscard]] std::optional<uint64_t> number_at(size_t offset, size_t size) const {
    uint64_t number = 0;
    if (size == 0 || size > sizeof(number) || offset > payload_.size || size > payload_.size - offset)
      return std::nullopt;
    std::memcpy(&number, payload_.bytes + offset, size);
    return number;
  }

  [[nodiscard]] std::optional<uint64_t> stated_length(const Field& field) const {
    if (field.array_kind() == kFixedLength) return field.length;
    if (field.array_kind() != kLengthInEntry || field.length >= offsets_.size()) return std::nullopt;
    const std::optional<size_t> offset = offsets_[field.length];
    return offset ? number_at(*offset, fields_[field.length].fixed_size()) : std::nullopt;
  }

  [[nodiscard]] std::optional<size_t> size_of(const Field& field, size_t offset) const {
    if (field.fixed_size() != 0) return field.fixed_size();
    const size_t unit = field.element.size;
    if (unit == 0 || field.is_offset()) return std::nullopt;
    if (const std::optional<uint64_t> length = stated_length(field)) return *length * unit;
    if (field.array_kind() != kZeroTerminated) return std::nullopt;
    for (size_t end = offset; const std::optional<uint64_t> element = number_at(end, unit); end += unit) {
      if (*element == 0) return end + unit - offset;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> text_of(const Field& field, size_t offset) const {
    const char* start = payload_.bytes + offset;
    size_t room = payload_.size - offset;
    if (field.is_pointer() || field.type == kRegisteredString) {
      const uint64_t address = number_at(offset, sizeof(void*)).value_or(0);
      if (address == 0) return std::nullopt;
      start = std::bit_cast<const char*>(address);
      room = SIZE_MAX;
    }
    if (field.type == kRegisteredString && !field.is_pointer()) return *reinterpret_cast<const std::string*>(start);
    const std::optional<uint64_t> length = stated_length(field);
    const bool is_terminated = field.array_kind() == 0 || field.array_kind() == kZeroTerminated;
    if (!field.is_string() || field.is_offset() || (!length && !is_terminated)) return std::nullopt;
    const size_t most = std::min(room / field.element.size, length.value_or(SIZE_MAX));
    if (field.type == kUtf16) return to_text(units_at<char16_t>(start, most));
    return field.type == kUtf32 ? to_text(units_at<wchar_t>(start, most).c_str()) : units_at<char>(start, most);
  }

  // They need not be aligned.
  template <class Unit>
  static std::basic_string<Unit> units_at(const char* start, size_t most) {
    std::basic_string<Unit> units;
    for (Unit unit{}; units.size() < most; units += unit) {
      std::memcpy(&unit, start + units.size() * sizeof(Unit), sizeof(Unit));
      if (unit == 0) break;
    }
    return units;
  }

  std::span<const Field> fields_;
  Payload payload_;
  std::vector<std::optional<size_t>> offsets_;  // of the fields so far
};

}  // namespace

uint64_t register_schema(const Domain& domain, const SchemaAttributes& given) {
  const auto has = [&](uint64_t field) { return (given.valid_fields & field) != 0; };
  Schema schema{has(kHasName) ? to_text(given.name) : ""};
  const bool is_union = given.type > kDynamicSchema;
  bool is_sized = !is_union;
  size_t end = 0;
  size_t furthest = 0;
  const std::span entries(given.entries, given.entries != nullptr ? given.entry_count : 0);
  // Zero stands both for the start and for no offset. XLA lists the field at the start after others.
  const auto at_start = std::ranges::find(entries, 0U, &SchemaEntry::offset);
  for (const SchemaEntry& entry : entries) {
    Field field{entry.flags, entry.type, entry.length, std::nullopt, layout_of(domain, entry.type)};
    if (entry.offset != 0 || &entry == std::to_address(at_start)) field.offset = entry.offset;
    field.name = registered(to_text(entry.name));
    field.alignment = field.is_pointer() ? alignof(void*) : field.element.alignment;
    if (has(kHasPacking) && given.packing != 0) field.alignment = std::min(field.alignment, given.packing);
    schema.layout.alignment = std::max(schema.layout.alignment, field.alignment);
    end = field.offset.value_or(aligned(end, field.alignment)) + field.fixed_size();
    furthest = std::max(furthest, end);
    is_sized = is_sized && field.fixed_size() != 0;
    if (!is_union) schema.fields.push_back(field);
  }
  if (is_sized) schema.layout.size = aligned(furthest, schema.layout.alignment);
  if (has(kHasSize) && given.size != 0 && given.type != kDynamicSchema) schema.layout.size = given.size;
  while (!schema.fields.empty() && !schema.fields.back().is_wanted()) schema.fields.pop_back();
  return add_schema(domain, has(kHasId) ? given.id : 0, std::move(schema));
}

uint64_t register_enum(const Domain& domain, const EnumAttributes& given) {
  return add_schema(domain, (given.valid_fields & kHasEnumId) != 0 ? given.id : 0,
                    {.layout = {given.size, std::max<size_t>(given.size, 1)}});
}

void read_payloads(const Domain& domain, std::span<const Payload> payloads, Annotation& annotation,
                   std::string& storage) {
  for (const Payload& payload : payloads) {
    const std::shared_ptr<const Schema> schema = find_schema(domain, payload.schema);
    if (schema == nullptr) continue;
    if (payload.bytes != nullptr) PayloadReader(*schema, payload).read(annotation, storage);
    if (annotation.message.empty()) annotation.message = storage = schema->name;
  }
}

}  // namespace ridgeline::nvtx
