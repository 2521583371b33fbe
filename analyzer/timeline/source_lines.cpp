#include "analyzer/timeline/source_lines.h"

#include <sys/stat.h>

#include <fstream>

#include "analyzer/base/text.h"

namespace ridgeline {
namespace {

constexpr int64_t kLinesEachWay = 3;
constexpr size_t kLongestLine = 200;
constexpr off_t kLargestSource = 16 << 20;

}  // namespace

std::optional<SourceLines> source_around(const Site& site, const Header& header, const fs::path& folder,
                                         const std::map<int64_t, std::string>& notes) {
  if (site.file.empty() || site.line < 1) return std::nullopt;
  struct stat status{};
  // The kernel's own files claim to be empty, and reading some never ends.
  const auto is_plain = [&](const fs::path& file) {
    return stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
           status.st_size <= kLargestSource;
  };
  const bool is_in_place = is_plain(site.file);
  const fs::path file = is_in_place ? fs::path(site.file) : folder / fs::path(site.file).filename();
  if (!is_in_place && !is_plain(file)) return std::nullopt;
  SourceLines source{
      fs::absolute(file), site.line,
      !is_in_place || header.source != "recording" || status.st_mtime > header.origin_unix_ns / 1'000'000'000};
  std::ifstream stream(file);
  std::string text;
  for (int64_t number = 1; std::getline(stream, text); ++number) {
    if (holds(text, {"\0", 1})) return std::nullopt;
    const auto noted = notes.lower_bound(number - 1);
    if (std::abs(number - site.line) > kLinesEachWay && (noted == notes.end() || noted->first > number + 1)) continue;
    if (text.ends_with('\r')) text.pop_back();
    if (number == 1 && text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
    source.lines[number] = {printable(valid_utf8(text.substr(0, kLongestLine)), "\t"),
                            notes.contains(number) ? notes.at(number) : ""};
  }
  return source.lines.contains(site.line) ? std::optional(source) : std::nullopt;
}

}  // namespace ridgeline
