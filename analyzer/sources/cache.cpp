#include "analyzer/sources/cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>

#include "analyzer/base/error.h"
#include "analyzer/base/outputs.h"
#include "analyzer/base/text.h"
#include "analyzer/sources/folder.h"
#include "analyzer/sources/import.h"
#include "analyzer/sources/other_formats.h"
#include "analyzer/sources/replaceable.h"
#include "analyzer/steps/stored_events.h"
#include "analyzer/store/migrations.h"

namespace ridgeline {
namespace {

constexpr const char* kSizeVariable = "RIDGELINE_CACHE_SIZE";
constexpr int64_t kDefaultCacheBytes = 10'000'000'000;
// No import goes this long without writing, so an older unfinished file was left by a kill.
constexpr std::chrono::hours kAbandonedAfter{24};
// A finished entry is given this modification time, which any later write undoes. Its access time is its last use.
constexpr time_t kSealedAt = 1'000'000'000;

// The entries that this process has opened, and whether it found them rather than made them.
struct {
  std::mutex mutex;
  std::map<fs::path, bool> was_found;
} opened;

std::unique_ptr<Trace> open_entry(const fs::path& entry, bool was_found) {
  const std::array<timespec, 2> times{{{.tv_nsec = UTIME_NOW}, {.tv_sec = kSealedAt}}};
  utimensat(AT_FDCWD, entry.c_str(), times.data(), 0);
  auto trace = std::make_unique<Trace>(entry);
  const std::lock_guard lock(opened.mutex);
  bool& is_suspect = opened.was_found.try_emplace(entry, true).first->second;
  is_suspect = is_suspect && was_found;
  return trace;
}

bool is_sealed(const fs::path& entry) {
  struct stat status{};
  return stat(entry.c_str(), &status) == 0 && status.st_mtime == kSealedAt;
}

int64_t cache_limit_bytes() {
  const char* text = std::getenv(kSizeVariable);
  try {
    return text != nullptr ? parse_bytes(text) : kDefaultCacheBytes;
  } catch (const Error& error) {
    throw Error("{}: {}", kSizeVariable, error.what());
  }
}

std::string digest(const std::string& text) { return fmt::format("{:016x}", std::hash<std::string>{}(text)); }

// Changes with any of the files. The change time catches tools that restore the modification time.
std::string stamp_of(const std::vector<fs::path>& files) {
  std::string facts;
  for (const fs::path& file : files) {
    struct stat status{};
    stat(file.c_str(), &status);
    facts += fmt::format("{} {} {} {}.{} {}.{}\n", file.filename().string(), status.st_ino, status.st_size,
                         status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return digest(facts);
}

// Removes older conversions of the same source, then the least recently used until the rest fit. `kept` stays.
void make_room(const fs::path& kept, const std::string& source_key, int64_t limit_bytes) {
  std::vector<std::pair<std::pair<time_t, long>, fs::path>> others;
  std::error_code gone;  // another command may be tidying too
  for (const fs::directory_entry& entry : fs::directory_iterator(kept.parent_path(), gone)) {
    struct stat status{};
    if (stat(entry.path().c_str(), &status) != 0 || entry.path() == kept) continue;
    const bool is_trace = entry.path().extension() == ".profdb";
    const bool is_abandoned =
        entry.path().extension() == ".tmp" && std::chrono::seconds(time(nullptr) - status.st_mtime) > kAbandonedAfter;
    if (is_abandoned || (is_trace && entry.path().filename().string().starts_with(source_key))) {
      fs::remove(entry.path(), gone);
    } else if (is_trace) {
      others.emplace_back(std::pair{status.st_atim.tv_sec, status.st_atim.tv_nsec}, entry.path());
    }
  }
  std::ranges::sort(others, std::greater{});
  uintmax_t total_bytes = fs::file_size(kept);
  for (const auto& [used, path] : others) {
    const uintmax_t bytes = fs::file_size(path, gone);
    if (!gone) total_bytes += bytes;
    if (total_bytes > static_cast<uintmax_t>(limit_bytes)) fs::remove(path, gone);
  }
}

// False if it must be swept instead. A sweep reads only the events, so it also gets past damage to anything else.
bool try_to_migrate(const Trace& trace, const fs::path& output, const ImportProgress& progress) {
  if (needs_sweep(trace)) return false;
  const StagedFile staged(output);
  make_as_private_as({trace.database().path()}, staged);
  try {
    migrate(trace, staged.path(), rebuild_steps, progress);
  } catch (const DamagedTrace&) {
    return false;
  }
  staged.publish();
  return true;
}

}  // namespace

std::unique_ptr<Trace> open_any_trace(const fs::path& path, const ImportProgress& progress) {
  if (std::error_code ignored; !fs::exists(path, ignored)) refuse_other_format(path);
  // Opening it says what is wrong with a missing file, and knows an unfinished recording of that name.
  std::unique_ptr<Trace> own =
      access(path.c_str(), R_OK) != 0 || is_own_trace(path) ? std::make_unique<Trace>(path) : nullptr;
  if (own != nullptr && is_up_to_date(*own)) return own;
  const Inputs inputs = list_inputs({path});
  const int64_t limit_bytes = cache_limit_bytes();
  const std::string source_key = digest(fs::weakly_canonical(path));
  // A new build may read the same files better. Every command goes by the same program, so that they share the cache.
  std::vector<fs::path> stamped = inputs.files;
  stamped.insert(stamped.end(), inputs.unreadable.begin(), inputs.unreadable.end());
  stamped.insert(stamped.end(), inputs.captures.begin(), inputs.captures.end());
  stamped.push_back(fs::read_symlink("/proc/self/exe").replace_filename("prof-analyze"));
  const fs::path cached = writable_cache_home() / fmt::format("{}-{}.profdb", source_key, stamp_of(stamped));
  try {
    if (is_sealed(cached)) return open_entry(cached, true);
  } catch (const Error&) {
    unlink(cached.c_str());
  }
  if (own == nullptr || !try_to_migrate(*own, cached, progress)) import_files(inputs, cached, progress);
  std::unique_ptr<Trace> trace = open_entry(cached, false);
  make_room(cached, source_key, limit_bytes);
  return trace;
}

TraceFiles files_of_any_format() { return {list_inputs, open_any_trace, name_and_format_of}; }

bool discard_reused_conversions() {
  const std::lock_guard lock(opened.mutex);
  bool has_discarded = false;
  for (auto& [entry, was_found] : opened.was_found) {
    if (!std::exchange(was_found, false)) continue;
    unlink(entry.c_str());
    has_discarded = true;
  }
  return has_discarded;
}

}  // namespace ridgeline
