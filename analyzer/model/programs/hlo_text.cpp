#include "analyzer/model/programs/hlo_text.h"

#include <algorithm>

#include "analyzer/model/programs/scanning.h"

namespace ridgeline {
namespace {

// Removes the text up to a separator that is outside all brackets and quotes, and that too.
std::string_view take_outside_brackets(std::string_view& text, char separator) {
  size_t at = 0;
  bool is_quoted = false;
  for (int64_t depth = 0; at < text.size() && (is_quoted || depth > 0 || text[at] != separator); ++at) {
    const char c = text[at];
    if (c == '\\') ++at;
    if (c == '"') is_quoted = !is_quoted;
    if (!is_quoted && (c == '(' || c == '[' || c == '{')) ++depth;
    if (!is_quoted && (c == ')' || c == ']' || c == '}')) --depth;
  }
  const std::string_view taken = text.substr(0, at);
  text.remove_prefix(std::min(text.size(), at + 1));
  return taken;
}

// A shape or a comment may come first.
std::string_view hlo_name_in(std::string_view text) {
  text = scanning::trim(text);
  return text.substr(text.find_last_of(" /%") + 1);
}

}  // namespace

std::string_view HloInstruction::attribute(std::string_view key) const {
  for (std::string_view rest = attributes; !rest.empty();) {
    std::string_view value = scanning::trim(take_outside_brackets(rest, ','));
    if (scanning::take_until(value, '=') != key) continue;
    return value.size() >= 2 && (value[0] == '{' || value[0] == '"') ? value.substr(1, value.size() - 2) : value;
  }
  return {};
}

std::vector<HloArray> arrays_in_hlo(std::string_view shapes) {
  std::vector<HloArray> arrays;
  while (scanning::contains(shapes, "[")) {
    const std::string_view head = scanning::take_until(shapes, '[');
    arrays.push_back(
        {head.substr(head.find_last_of(" (,/{") + 1), scanning::integers_in(scanning::take_until(shapes, ']'))});
  }
  return arrays;
}

std::optional<HloInstruction> parse_hlo_instruction(std::string_view line) {
  line = scanning::trim(line);
  HloInstruction instruction{.name = hlo_name_in(scanning::before(line, " = ")), .is_root = line.starts_with("ROOT ")};
  line = scanning::after(line, " = ");
  instruction.results = arrays_in_hlo(take_outside_brackets(line, ' '));
  if (!scanning::contains(line, "(")) return std::nullopt;
  instruction.opcode = scanning::take_until(line, '(');
  for (std::string_view operands = take_outside_brackets(line, ')'); !operands.empty();)
    instruction.operands.push_back(hlo_name_in(take_outside_brackets(operands, ',')));
  instruction.attributes = line;
  return instruction;
}

std::map<std::string_view, HloComputation> parse_hlo_computations(std::string_view text) {
  std::map<std::string_view, HloComputation> computations;
  std::string_view name;
  HloComputation open;
  while (!text.empty()) {
    const std::string_view line = scanning::trim(scanning::take_until(text, '\n'));
    if (line.ends_with('{') && !scanning::contains(line, " = ")) {
      name = hlo_name_in(scanning::before(line, " "));
      open.clear();
    } else if (line.starts_with('}')) {
      if (!name.empty() && std::ranges::count(open, true, &HloInstruction::is_root) == 1) computations[name] = open;
      name = {};
    } else if (std::optional<HloInstruction> instruction = parse_hlo_instruction(line)) {
      open.push_back(std::move(*instruction));
    } else if (!line.empty()) {
      name = {};
    }
  }
  return computations;
}

}  // namespace ridgeline
