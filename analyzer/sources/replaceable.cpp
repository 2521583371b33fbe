#include "analyzer/sources/replaceable.h"

#include <algorithm>
#include <array>

#include "analyzer/base/text.h"
#include "analyzer/sources/chrome/scanner.h"
#include "analyzer/sources/common/input_file.h"
#include "analyzer/store/sqlite.h"

namespace ridgeline {
namespace {

// In the order of OutputKind.
constexpr std::array kKinds{"a Ridgeline trace",      "a Chrome trace",          "an SVG picture",
                            "a result of `ranks -o`", "a file of folded stacks", "a page of `prof-analyze report`"};

bool is_of_kind(const fs::path& path, OutputKind kind) {
  // A damaged trace has only its name to show for it.
  const fs::path name = fs::canonical(path).filename();
  if (kind == OutputKind::trace)
    return name.extension() == ".profdb" || name.string().ends_with(".profdb.partial") || is_own_trace(path);
  InputFile input(path);
  const std::string_view start = input.read();
  if (kind == OutputKind::chart) return holds(start, "<svg") && !holds(start, "<html");
  if (kind == OutputKind::page) return holds(start, R"(name="generator" content="Ridgeline")");
  if (kind == OutputKind::rank_results) return start.starts_with("{\"ranks\":");
  if (kind == OutputKind::folded_stacks) return start.starts_with("gpu;") || start.starts_with("idle;");
  return looks_like_json(start) &&
         (holds(start, "\"traceEvents\"") || holds(start, "\"displayTimeUnit\"") ||
          holds(start, "\"deviceProperties\"") || (holds(start, "\"ph\"") && holds(start, "\"pid\"")));
}

}  // namespace

bool is_own_trace(const fs::path& path) {
  if (!fs::is_regular_file(path)) return false;
  constexpr size_t kApplicationIdOffset = 68;
  InputFile input(path);
  const std::string_view start = input.is_compressed() ? "" : input.read();
  return is_sqlite(start) && start.size() > kApplicationIdOffset &&
         start.substr(kApplicationIdOffset).starts_with("RDLN");
}

bool is_replaceable(const fs::path& path, OutputKind kind) {
  try {
    if (!fs::exists(path)) return true;
    // Not through a link, such as /dev/stdout when that is a new file.
    return fs::is_regular_file(path) && ((fs::is_empty(path) && !fs::is_symlink(path)) || is_of_kind(path, kind));
  } catch (const std::runtime_error&) {
    return false;
  }
}

void require_safe_output(const fs::path& path, OutputKind kind, bool force, const std::vector<fs::path>& inputs) {
  require_free_output(path, true);
  std::error_code ignored;
  if (std::ranges::any_of(inputs, [&](const fs::path& input) { return fs::equivalent(input, path, ignored); }))
    throw Error("{} is one of the inputs. Give the output another name.", path.string());
  if (fs::exists(path, ignored) && !is_replaceable(path, kind)) {
    throw NameTaken("{} exists and is not {}, so it is not replaced. Give the output another name, or remove it.",
                    path.string(), kKinds.at(static_cast<size_t>(kind)));
  }
  require_free_output(path, force);
}

}  // namespace ridgeline
