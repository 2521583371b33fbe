// Small JSON documents from traces, whose members may be missing or of another type.
#pragma once

#include <nlohmann/json.hpp>

#include "schemas/vocabulary.h"

namespace ridgeline {

using Json = nlohmann::ordered_json;

inline Json member(const Json& object, const char* key) {
  return object.is_object() ? object.value(key, Json()) : Json();
}
inline int64_t number_of(const Json& value) { return value.is_number_integer() ? value.get<int64_t>() : kUnknown; }
inline std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }
inline std::string dumped(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace ridgeline
