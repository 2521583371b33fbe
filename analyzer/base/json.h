// Small JSON documents from traces, whose members may be missing or of another type.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "schemas/vocabulary.h"

namespace ridgeline {

// The first keeps the order of an object's members, and the second sorts them.
using Json = nlohmann::ordered_json;
using SortedJson = nlohmann::json;

// The library's parser and writer take seconds to compile, so only json.cpp calls them. What is not JSON parses as a
// value that `is_discarded`.
Json parsed_json(std::string_view text);
SortedJson parsed_sorted_json(std::string_view text);
// `keeps` sees each value as it is read. In a user's file, comments are skipped and an error throws.
Json parsed_json(std::string_view text, const Json::parser_callback_t& keeps, bool is_users_file);
// For a document too large to hold, of which `keeps` takes what it wants. An error throws.
void stream_json(std::istream& text, const Json::parser_callback_t& keeps);
bool is_json(std::string_view text);
// Bytes that are not UTF-8 become U+FFFD.
std::string dumped(const Json& json, int indent = -1);
std::string dumped(const SortedJson& json);

inline Json member(const Json& object, const char* key) {
  return object.is_object() ? object.value(key, Json()) : Json();
}
// The same without a copy.
const Json& member_in(const Json& object, const char* key);
// kUnknown unless it is a whole number, which may be written as 12.0.
int64_t number_of(const Json& value);
inline std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

}  // namespace ridgeline
