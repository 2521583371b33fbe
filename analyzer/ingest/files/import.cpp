#include "analyzer/ingest/files/import.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <optional>
#include <set>

#include "analyzer/base/error.h"
#include "analyzer/base/text.h"
#include "analyzer/ingest/files/input_file.h"
#include "analyzer/ingest/json/chrome_source.h"
#include "analyzer/ingest/json/scanner.h"
#include "analyzer/ingest/nsys/nsys_source.h"
#include "analyzer/ingest/nvprof/nvprof_source.h"
#include "analyzer/ingest/stored_source.h"

namespace ridgeline {
namespace {

constexpr const char* kWhatIsRead =
    "Ridgeline reads its own traces, PyTorch and Chrome traces, Nsight Systems' SQLite exports and nvprof's files.";

enum class Container { sqlite, nsys_report, other };

Container container_of(std::string_view start) {
  if (is_sqlite(start)) return Container::sqlite;
  return start.starts_with("NVIDIA Tegra Profiler Report") ? Container::nsys_report : Container::other;
}

bool is_nsys_report(const fs::path& path, Container container) {
  return container == Container::nsys_report ||
         (container == Container::other && (path.extension() == ".nsys-rep" || path.extension() == ".qdrep"));
}

[[noreturn]] void refuse(const fs::path& path, std::string_view start) {
  if (is_nsys_report(path, container_of(start))) {
    throw Error("{} is in a format that only Nsight Systems reads. Convert it with: nsys export --type sqlite {}",
                path.string(), shell_quoted(path.string()));
  }
  throw Error("{} is {}. {}", path.string(), start.empty() ? "empty" : "not a trace", kWhatIsRead);
}

// Told from other JSON, such as a job's settings, by the keys in its first block.
bool is_json_trace(std::string_view start) {
  const auto has = [&](std::string_view key) { return start.find(key) != std::string_view::npos; };
  return looks_like_json(start) && (has("\"traceEvents\"") || has("\"ph\"") || has("\"deviceProperties\""));
}

// Logs and notes may lie beside the traces. A file that cannot be read is an error, so that no rank goes missing.
std::vector<fs::path> traces_in(const fs::path& folder) {
  std::vector<fs::path> traces;
  fs::path report;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.is_regular_file() || entry.path().filename().string().starts_with('.')) continue;
    InputFile input(entry.path());
    const std::string_view start = input.read();
    const Container container = container_of(start);
    if (container == Container::sqlite || is_json_trace(start)) traces.push_back(entry.path());
    if (is_nsys_report(entry.path(), container)) report = entry.path();
  }
  if (traces.empty() && !report.empty()) refuse(report, InputFile(report).read());
  if (traces.empty()) throw Error("{} is a folder with no trace in it. {}", folder.string(), kWhatIsRead);
  std::ranges::sort(traces, [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return traces;
}

// SQLite needs a plain file.
void unpack(InputFile& input, std::string_view start, const fs::path& plain, const ImportProgress& progress) {
  std::ofstream out(plain, std::ios::binary);
  for (std::string_view block = start; !block.empty() && out; block = input.read()) {
    out << block;
    progress("unpacking", input.fraction_read());
  }
  if (!out.flush()) throw Error("cannot write {}: {}.", plain.string(), last_system_error());
}

void read_database(const fs::path& path, Ingest& ingest, const InputPlace& place, const ImportProgress& progress) {
  const Database database(path, Database::Access::read);
  if (database.integer("PRAGMA application_id") == kApplicationId) {
    read_stored(Trace(path), ingest, place, progress);
  } else if (is_nsys_export(database)) {
    read_nsys(database, ingest, place, progress);
  } else if (is_nvprof_database(database)) {
    read_nvprof(database, ingest, place, progress);
  } else {
    throw Error("{} is another program's database. {}", path.string(), kWhatIsRead);
  }
}

void read_file(const fs::path& path, const fs::path& output, Ingest& ingest, const InputPlace& place,
               const ImportProgress& progress) {
  InputFile input(path);
  const std::string_view start = input.read();
  if (looks_like_json(start)) return read_chrome(path, ingest, place, progress);
  if (container_of(start) != Container::sqlite) refuse(path, start);
  if (!input.is_compressed()) return read_database(path, ingest, place, progress);

  const StagedFile plain(output.string() + ".unpacked");
  unpack(input, start, plain.path(), progress);
  try {
    read_database(plain.path(), ingest, place, progress);
  } catch (const Error& error) {
    // The user knows the file by its own name.
    std::string message = error.what();
    const size_t at = message.find(plain.path().string());
    if (at != std::string::npos) message.replace(at, plain.path().string().size(), path.string());
    throw Error("{}", message);
  }
}

}  // namespace

std::vector<fs::path> list_inputs(const std::vector<fs::path>& paths) {
  std::vector<fs::path> files;
  std::set<fs::path> seen;
  for (const fs::path& path : paths) {
    if (access(path.c_str(), R_OK) != 0) throw Error("cannot read {}: {}.", path.string(), last_system_error());
    for (const fs::path& file : fs::is_directory(path) ? traces_in(path) : std::vector{path}) {
      std::error_code unresolved;
      const fs::path real = fs::canonical(file, unresolved);
      if (unresolved || seen.insert(real).second) files.push_back(file);
    }
  }
  return files;
}

void import_files(const std::vector<fs::path>& files, const fs::path& output, const ImportProgress& progress) {
  const StagedFile staged(output);
  {
    // Beside the output rather than in /tmp, which is often small or in memory.
    Ingest ingest(staged.path(), {.scratch_folder = fs::absolute(output).parent_path()});
    for (int64_t position = 0; position < std::ssize(files); ++position) {
      const auto overall = [&](std::string_view stage, double fraction) {
        progress(stage, (static_cast<double>(position) + fraction) / static_cast<double>(files.size()));
      };
      read_file(files[position], output, ingest, {position, files.size() > 1 ? position : kUnknown}, overall);
    }
    ingest.start_at_earliest_origin();
    const auto events = static_cast<double>(ingest.backlog());
    ingest.sweep_before(kForever, [&](int64_t swept) { progress("writing", static_cast<double>(swept) / events); });
    ingest.finish();
  }
  staged.publish();
}

}  // namespace ridgeline
