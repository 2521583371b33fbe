#include "analyzer/base/json.h"

#include <cmath>
#include <tuple>

namespace ridgeline {

Json parsed_json(std::string_view text) { return Json::parse(text, nullptr, false); }
SortedJson parsed_sorted_json(std::string_view text) { return SortedJson::parse(text, nullptr, false); }
Json parsed_json(std::string_view text, const Json::parser_callback_t& keeps, bool is_users_file) {
  return Json::parse(text, keeps, is_users_file, is_users_file);
}
void stream_json(std::istream& text, const Json::parser_callback_t& keeps) { std::ignore = Json::parse(text, keeps); }
bool is_json(std::string_view text) { return Json::accept(text); }

const Json& member_in(const Json& object, const char* key) {
  static const Json kNone;
  const auto found = object.find(key);
  return found != object.end() ? *found : kNone;
}

int64_t number_of(const Json& value) {
  constexpr double kLargestExact = 0x1p53;
  const bool is_whole = value.is_number_float() && std::abs(value.get<double>()) <= kLargestExact &&
                        std::trunc(value.get<double>()) == value.get<double>();
  return value.is_number_integer() || is_whole ? value.get<int64_t>() : kUnknown;
}

std::string dumped(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}
std::string dumped(const SortedJson& json) { return json.dump(-1, ' ', false, SortedJson::error_handler_t::replace); }

}  // namespace ridgeline
