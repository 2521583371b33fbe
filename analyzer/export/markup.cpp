#include "analyzer/export/markup.h"

#include "analyzer/base/text.h"

namespace ridgeline {

std::string as_markup(std::string_view text, size_t most_bytes) {
  std::string markup;
  for (const char c : printable(text.substr(0, most_bytes + 4), "\n")) {
    const bool starts_character = (c & 0xc0) != 0x80;
    if (starts_character && markup.size() >= most_bytes) {
      markup += "...";
      break;
    }
    markup += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '"' ? "&quot;" : std::string(1, c);
  }
  // XML forbids these two characters.
  for (const char* forbidden : {"\uFFFE", "\uFFFF"}) {
    for (size_t at = 0; (at = markup.find(forbidden, at)) != std::string::npos;) markup.replace(at, 3, "\uFFFD");
  }
  return markup;
}

}  // namespace ridgeline
