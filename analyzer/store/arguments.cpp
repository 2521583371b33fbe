#include "analyzer/store/arguments.h"

#include "analyzer/base/json.h"
#include "analyzer/base/text.h"

namespace ridgeline {

void add_member(std::string& object, std::string_view key, std::string_view value) {
  if (object.empty()) {
    object += '{';
  } else {
    object.back() = ',';
  }
  object.append(json_quoted(key)).append(":").append(value).append("}");
}

std::string with_numbers(std::string_view text, const ArgumentNumbers& numbers) {
  std::string filled;
  for (const char c : text) {
    if (c < hole_for(0) || c >= hole_for(numbers.size())) {
      filled += c;
    } else {
      const int64_t number = numbers.at(c - hole_for(0));
      filled += known(number) ? std::to_string(c == hole_for(kSequenceNumber) ? number % kSequencesPerThread : number)
                              : "null";
    }
  }
  return filled;
}

std::string merged_objects(std::string_view first, std::string_view second) {
  // Not Json, whose lookups are linear.
  auto merged = SortedJson::object();
  for (const std::string_view text : {first, second}) {
    const auto object = parsed_sorted_json(text);
    if (object.is_object()) merged.update(object);
  }
  return merged.empty() ? "" : dumped(merged);
}

std::string arguments_that_size_work(std::string_view text) {
  const Json all = parsed_json(with_numbers(text, kNoArgumentNumbers));
  Json kept = Json::object();
  for (const char* key : {"Collective name", "In msg nelems", "Out msg nelems", "Group size", "dtype", kWorkKey}) {
    if (Json value = member(all, key); !value.is_null()) kept[key] = std::move(value);
  }
  if (Json scalars = member(all, kScalarsKey); scalars.is_array()) {
    for (Json& scalar : scalars) {
      if (const std::string given = text_of(scalar); given.find('.') != std::string::npos)
        scalar = given == "0." || given == "0.0" ? "0" : "";
    }
    kept[kScalarsKey] = std::move(scalars);
  }
  return kept.empty() ? "" : dumped(kept);
}

}  // namespace ridgeline
