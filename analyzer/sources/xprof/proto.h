// Reads a protobuf message in place.
#pragma once

#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

namespace ridgeline {

// One occurrence of a field. Asked for a value of another kind than it has, it gives zero or nothing.
struct ProtoField {
  uint32_t number = 0;
  protozero::pbf_wire_type type = protozero::pbf_wire_type::unknown;
  int64_t integer = 0;
  double real = 0;
  std::string_view bytes;

  // For a repeated field, packed or not.
  void add_integers_to(std::vector<int64_t>& all) const {
    if (type == protozero::pbf_wire_type::varint) all.push_back(integer);
    for (const char* at = bytes.data(); at != bytes.data() + bytes.size();)
      all.push_back(static_cast<int64_t>(protozero::decode_varint(&at, bytes.data() + bytes.size())));
  }
};

// Throws a protozero::exception if the message is damaged.
template <class Visit>
void for_each_field(std::string_view message, const Visit& visit) {
  using enum protozero::pbf_wire_type;
  for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();) {
    ProtoField field{reader.tag(), reader.wire_type()};
    if (field.type == varint) {
      field.integer = reader.get_int64();
    } else if (field.type == fixed64) {
      field.real = reader.get_double();
    } else if (field.type == length_delimited) {
      const protozero::data_view view = reader.get_view();
      field.bytes = {view.data(), view.size()};
    } else {
      reader.skip();
    }
    visit(field);
  }
}

// Its last occurrence.
inline ProtoField field_of(std::string_view message, uint32_t number) {
  ProtoField found;
  for_each_field(message, [&](const ProtoField& field) { found = field.number == number ? field : found; });
  return found;
}

inline std::vector<std::string_view> messages_of(std::string_view message, uint32_t number) {
  std::vector<std::string_view> all;
  for_each_field(message, [&](const ProtoField& field) {
    if (field.number == number) all.push_back(field.bytes);
  });
  return all;
}

inline std::vector<int64_t> integers_of(std::string_view message, uint32_t number) {
  std::vector<int64_t> all;
  for_each_field(message, [&](const ProtoField& field) {
    if (field.number == number) field.add_integers_to(all);
  });
  return all;
}

}  // namespace ridgeline
