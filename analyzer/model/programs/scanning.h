// Small steps for reading compilers' texts.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <vector>

namespace ridgeline::scanning {

inline constexpr size_t kNowhere = std::string_view::npos;

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != kNowhere; }

inline std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

// What follows the first `start`; empty if there is none.
inline std::string_view after(std::string_view text, std::string_view start) {
  const size_t at = text.find(start);
  return at != kNowhere ? text.substr(at + start.size()) : std::string_view();
}

// All of the text if it has no `end`.
inline std::string_view before(std::string_view text, std::string_view end) { return text.substr(0, text.find(end)); }

// Removes the text up to a separator, and that too.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

inline std::optional<int64_t> leading_integer(std::string_view text) {
  int64_t value = 0;
  return std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc() ? std::optional(value)
                                                                                          : std::nullopt;
}

// Every run of digits.
inline std::vector<int64_t> integers_in(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789";
  std::vector<int64_t> values;
  for (size_t at = 0; (at = text.find_first_of(kDigits, at)) != kNowhere; at = text.find_first_not_of(kDigits, at))
    values.push_back(leading_integer(text.substr(at)).value_or(INT64_MAX));
  return values;
}

}  // namespace ridgeline::scanning
