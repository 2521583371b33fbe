#include "analyzer/table/for_people.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <map>
#include <ostream>
#include <set>
#include <span>
#include <sstream>

#include "analyzer/base/text.h"

namespace ridgeline {
namespace {

bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

bool is_in_word(char byte) { return std::isalnum(static_cast<unsigned char>(byte)) != 0 || (byte & 0x80) != 0; }

struct LongName {
  std::string_view name;
  std::string telling_words;
};

// Splits names, which are sorted, where they first differ, and gives each the word that it has there.
void add_telling_words(std::span<LongName> group) {
  if (group.size() < 2) return;
  const std::string_view first = group.front().name;
  const auto differs_at = static_cast<size_t>(std::ranges::mismatch(first, group.back().name).in1 - first.begin());
  size_t start = differs_at;
  while (start > 0 && is_in_word(first[start - 1])) --start;
  const auto word_of = [&](const LongName& each) {
    size_t end = std::min(differs_at + 1, each.name.size());
    while (end < each.name.size() && is_in_word(each.name[end])) ++end;
    return each.name.substr(start, end - start);
  };
  while (!group.empty()) {
    const std::string_view word = word_of(group.front());
    size_t alike = 0;
    while (alike < group.size() && word_of(group[alike]) == word) {
      group[alike].telling_words += (group[alike].telling_words.empty() ? "" : " ") + std::string(word);
      ++alike;
    }
    add_telling_words(group.first(alike));
    group = group.subspan(alike);
  }
}

std::string number_for_people(double number, Unit unit) {
  switch (unit) {
    case Unit::ns: return format_duration(number);
    case Unit::time: return number >= 1e9 ? fmt::format("{:.3f} s", number / 1e9) : format_duration(number);
    case Unit::bytes:
    case Unit::byte_list: return format_bytes(number);
    case Unit::bytes_per_s: return format_bytes(number) + "/s";
    case Unit::flops_per_s: return format_scaled(number, "FLOP/s");
    case Unit::fraction: return number > 0 && number < 0.0005 ? "<0.1%" : fmt::format("{:.1f}%", 100 * number);
    case Unit::number: return number > 0 && number < 0.005 ? "<0.01" : fmt::format("{:.2f}", number);
    default: return fmt::to_string(number);
  }
}

std::string list_for_people(Numbers numbers, Unit unit) {
  while (unit == Unit::dimensions && numbers.size() > 1 && numbers.back() == 1) numbers.pop_back();
  std::vector<std::string> parts;
  for (const int64_t number : numbers) parts.push_back(for_people(value_of(number), unit));
  return fmt::to_string(fmt::join(parts, unit == Unit::dimensions ? "x" : ", "));
}

}  // namespace

std::string for_people(const Value& value, Unit unit) {
  if (const auto* text = std::get_if<std::string>(&value)) return printable(*text);
  if (const auto* structured = std::get_if<Structured>(&value)) return printable(structured->text);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "yes" : "no";
  if (const auto* real = std::get_if<double>(&value)) return number_for_people(*real, unit);
  if (const auto* list = std::get_if<Numbers>(&value)) return list_for_people(*list, unit);
  const auto* integer = std::get_if<int64_t>(&value);
  if (integer == nullptr) return "-";
  if (unit == Unit::none || unit == Unit::dimensions) return std::to_string(*integer);
  return unit == Unit::count ? format_count(*integer) : number_for_people(static_cast<double>(*integer), unit);
}

std::string for_people(const Warning& warning) {
  return printable(fmt::format("{} ({}: {}): {}{}{}", warning.is_loss ? "Incomplete" : "Note", warning.code,
                               format_count(warning.count), warning.message, warning.detail.empty() ? "" : " ",
                               warning.detail));
}

std::string wrapped(const std::string& line, size_t width, size_t indent) {
  if (width_of(line) <= width) return line;
  std::string result;
  size_t column = 0;
  std::istringstream words(line);
  bool is_first = true;
  for (std::string word; std::getline(words, word, ' '); is_first = false) {
    const bool breaks = column > indent && column + 1 + width_of(word) > width;
    if (!is_first) result += breaks ? "\n" + std::string(indent, ' ') : " ";
    column = (breaks ? indent : column + (is_first ? 0 : 1)) + width_of(word);
    result += word;
  }
  return result;
}

std::vector<std::string> fit_names(const std::vector<std::string>& names, size_t width) {
  std::map<std::string, std::vector<LongName>> by_start;
  for (const std::string_view name : std::set<std::string_view>(names.begin(), names.end())) {
    by_start[cut_to_width(name, width)].push_back({name});
  }
  std::map<std::string_view, std::string> shortened;
  std::map<std::string, int> uses;
  for (auto& [start, group] : by_start) {
    add_telling_words(group);
    for (const LongName& each : group) {
      const std::string words = cut_to_width(each.telling_words, width * 2 / 3);
      std::string text = cut_to_width(each.name, width - width_of(words)) + (width_of(each.name) > width ? words : "");
      if (const int use = ++uses[text]; use > 1)
        text = fmt::format("{}#{}", cut_to_width(text, width - fmt::formatted_size("#{}", use)), use);
      shortened[each.name] = std::move(text);
    }
  }
  std::vector<std::string> fitted;
  fitted.reserve(names.size());
  for (const std::string& name : names) fitted.push_back(shortened[name]);
  return fitted;
}

// fmt knows which characters take two cells.
size_t width_of(std::string_view text) {
  const size_t room = 2 * text.size() + 1;
  return room - (fmt::formatted_size("{:<{}}", text, room) - text.size());
}

std::string cut_to_width(std::string_view text, size_t width) {
  if (width_of(text) <= width) return std::string(text);
  size_t end = std::min(text.size() - 1, 4 * width);
  while (end > 0 && (!starts_character(text[end]) || width_of(text.substr(0, end)) + 3 > width)) --end;
  return std::string(text.substr(0, end)) + "...";
}

}  // namespace ridgeline
