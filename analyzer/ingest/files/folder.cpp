#include "analyzer/ingest/files/folder.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "analyzer/base/text.h"
#include "analyzer/ingest/json/scanner.h"
#include "analyzer/ingest/nsys/nsys_source.h"
#include "analyzer/ingest/nvprof/nvprof_source.h"

namespace ridgeline {
namespace {

enum class Content { trace, unreadable_trace, other };

bool is_nsys_report(const fs::path& path, std::string_view start) {
  return start.starts_with("NVIDIA Tegra Profiler Report") || path.extension() == ".nsys-rep" ||
         path.extension() == ".qdrep";
}

bool is_named_like_trace(const fs::path& path) {
  const bool is_packed = path.extension() == ".gz" || path.extension() == ".zst";
  const fs::path extension = (is_packed ? path.stem() : path).extension();
  return std::ranges::count(std::array{".json", ".sqlite", ".profdb", ".nvvp"}, extension) > 0;
}

// A job's settings and metrics are JSON too.
Content content_of_json(const fs::path& path) {
  struct FirstEvent : std::exception {
    explicit FirstEvent(std::string_view text) : has_phase(text.find("\"ph\"") != std::string_view::npos) {}
    bool has_phase;
  };
  try {
    const auto stop = [](std::string_view text) { throw FirstEvent(text); };
    bool describes_devices = false;
    const auto note_key = [&](std::string_view key) {
      describes_devices = describes_devices || key == "deviceProperties" || key == "schemaVersion";
      return false;
    };
    const JsonScanner::Result result = JsonScanner(path, {stop, note_key, {}, [](double) {}}).scan();
    if (describes_devices && result.has_events) return Content::trace;
    return result.cut_short && is_named_like_trace(path) ? Content::unreadable_trace : Content::other;
  } catch (const FirstEvent& first) {
    return first.has_phase || InputFile(path).read().find("\"traceEvents\"") != std::string_view::npos ? Content::trace
                                                                                                       : Content::other;
  }
}

bool is_trace_database(const fs::path& path) {
  const Database database(path, Database::Access::read);
  return database.integer("PRAGMA application_id") == kApplicationId || is_nsys_export(database) ||
         is_nvprof_database(database);
}

Content content_of(const fs::path& path) {
  try {
    InputFile input(path);
    const std::string_view start = input.read();
    if (looks_like_json(start)) return content_of_json(path);
    if (is_sqlite(start)) return input.is_compressed() || is_trace_database(path) ? Content::trace : Content::other;
    return is_nsys_report(path, start) || is_named_like_trace(path) ? Content::unreadable_trace : Content::other;
  } catch (const Error&) {
    return is_named_like_trace(path) ? Content::unreadable_trace : Content::other;
  }
}

Inputs traces_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.')) files.push_back(entry.path());
  }
  std::ranges::sort(files, [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  Inputs found;
  for (const fs::path& file : files) {
    const Content content = content_of(file);
    if (content != Content::other) (content == Content::trace ? found.files : found.unreadable).push_back(file);
  }
  // A report of Nsight Systems usually lies beside its export.
  std::erase_if(found.unreadable, [&](fs::path report) {
    return std::ranges::count(found.files, report.replace_extension(".sqlite")) > 0;
  });
  if (!found.files.empty()) return found;
  // Reading it says what is wrong.
  if (!found.unreadable.empty()) return {{found.unreadable.front()}};
  throw Error("{} is a folder with no trace in it. {}", folder.string(), kWhatIsRead);
}

}  // namespace

Inputs list_inputs(const std::vector<fs::path>& paths) {
  Inputs inputs;
  std::set<fs::path> seen;
  for (const fs::path& path : paths) {
    if (access(path.c_str(), R_OK) != 0) throw Error("cannot read {}: {}.", path.string(), last_system_error());
    const Inputs found = fs::is_directory(path) ? traces_in(path) : Inputs{{path}};
    inputs.unreadable.insert(inputs.unreadable.end(), found.unreadable.begin(), found.unreadable.end());
    for (const fs::path& file : found.files) {
      if (!fs::is_regular_file(file))
        throw Error("{} is not a regular file. Save the trace to one first.", file.string());
      if (seen.insert(fs::canonical(file)).second) inputs.files.push_back(file);
    }
  }
  return inputs;
}

void refuse_input(const fs::path& path, std::string_view start) {
  if (is_nsys_report(path, start)) {
    throw Error("{} is in a format that only Nsight Systems reads. Convert it with: nsys export --type sqlite {}",
                path.string(), shell_quoted(path.string()));
  }
  throw Error("{} is {}. {}", path.string(), start.empty() ? "empty" : "not a trace", kWhatIsRead);
}

}  // namespace ridgeline
