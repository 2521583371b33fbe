#include "analyzer/sources/folder.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "analyzer/base/text.h"
#include "analyzer/sources/common/input_file.h"
#include "analyzer/sources/other_formats.h"
#include "analyzer/sources/registry.h"

namespace ridgeline {
namespace {

// Enough for TensorBoard's LOGS/RUN/plugins/profile/DATE/.
constexpr int kDeepestSubfolder = 4;

enum class Content { trace, unreadable_trace, other };

bool is_named_like_trace(const fs::path& path) {
  constexpr std::array kPackings{".gz", ".zst", ".xz", ".bz2", ".lz4", ".zip", ".7z", ".rar", ".tar", ".tgz"};
  constexpr std::array kTraces{".json",     ".sqlite", ".profdb",  ".nvvp",
                               ".nsys-rep", ".qdrep",  ".pftrace", ".perfetto-trace"};
  if (path.filename().string().ends_with(".xplane.pb")) return true;
  if (std::ranges::count(kPackings, path.extension()) > 0) return is_named_like_trace(path.stem());
  return std::ranges::count(kTraces, path.extension()) > 0;
}

// Calls `ask(format, file)`. The format is null if none recognises the file, or if it is a compressed database.
template <class Ask>
auto ask_format(const fs::path& path, const Ask& ask) {
  InputFile input(path);
  const std::string_view start = input.read();
  std::optional<Database> database;
  if (is_sqlite(start) && !input.is_compressed()) database.emplace(path, Database::Access::read);
  const SourceFile file{path, start, database ? &*database : nullptr};
  return ask(format_of(file), file);
}

Content content_of(const fs::path& path) {
  const Content if_unreadable = is_named_like_trace(path) ? Content::unreadable_trace : Content::other;
  try {
    return ask_format(path, [&](const SourceFormat* format, const SourceFile& file) {
      if (format != nullptr)
        return format->is_trace == nullptr || format->is_trace(file) ? Content::trace : Content::other;
      // A compressed database is not unpacked only to be looked at.
      if (is_sqlite(file.start)) return file.database == nullptr ? Content::trace : Content::other;
      return if_unreadable;
    });
  } catch (const Error&) {
    return if_unreadable;
  }
}

int64_t stated_rank(const fs::path& path) {
  try {
    return ask_format(path, [](const SourceFormat* format, const SourceFile& file) {
      return format != nullptr && format->stated_rank != nullptr ? format->stated_rank(file) : kUnknown;
    });
  } catch (const Error&) {
    return kUnknown;  // reading it will say what is wrong
  }
}

// As vLLM and SGLang name them.
bool is_of_graph_capture(const fs::path& file) {
  const fs::path folder = file.parent_path().filename();
  return folder == "capture_traces" || folder == "graph_capture_profile" ||
         file.filename().string().starts_with("graph_capture_");
}

// XProf and rocprofv3 can write one profile in several forms, of which the first here says most.
bool is_lesser_form(const fs::path& file, const std::vector<fs::path>& others) {
  const std::string name = file.filename();
  return std::ranges::any_of(others, [&](const fs::path& other) {
    const std::string best = other.filename();
    const auto with_ending = [&](std::string_view own, std::string_view lesser) {
      return best.ends_with(own) && name.starts_with(best.substr(0, best.size() - own.size()).append(lesser));
    };
    return with_ending(".xplane.pb", ".trace.json") || with_ending("_results.db", "_results.json") ||
           (name.starts_with("perfetto_trace.json") && (best.ends_with(".xplane.pb") || holds(best, ".trace.json")));
  });
}

// Beside a folder's own traces, those of a subfolder are of another run unless they have ranks that it lacks.
void add_subfolder(const Inputs& inner, const std::optional<std::set<int64_t>>& own_ranks, Inputs& all) {
  all.captures.insert(all.captures.end(), inner.captures.begin(), inner.captures.end());
  const auto is_new_rank = [&](const fs::path& file) {
    const int64_t rank = stated_rank(file);
    return known(rank) && !own_ranks->contains(rank);
  };
  if (own_ranks && (inner.files.empty() || !std::ranges::all_of(inner.files, is_new_rank))) return;
  all.files.insert(all.files.end(), inner.files.begin(), inner.files.end());
  all.unreadable.insert(all.unreadable.end(), inner.unreadable.begin(), inner.unreadable.end());
}

Inputs traces_under(const fs::path& folder, int depth) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const bool may_enter =
        depth < kDeepestSubfolder && entry.is_directory() && access(entry.path().c_str(), R_OK | X_OK) == 0;
    // A link to nothing may stand for a rank that was not fetched.
    if ((entry.is_regular_file() || !entry.exists() || may_enter) && !entry.path().filename().string().starts_with('.'))
      files.push_back(entry.path());
  }
  std::ranges::sort(files, [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  Inputs found;
  std::vector<fs::path> subfolders;
  for (const fs::path& file : files) {
    if (fs::is_directory(file)) {
      subfolders.push_back(file);
      continue;
    }
    const Content content = content_of(file);
    if (content == Content::unreadable_trace) found.unreadable.push_back(file);
    if (content == Content::trace) (is_of_graph_capture(file) ? found.captures : found.files).push_back(file);
  }
  std::erase_if(found.files, [all = found.files](const fs::path& file) { return is_lesser_form(file, all); });
  // A report of Nsight Systems usually lies beside its export.
  std::erase_if(found.unreadable, [&](fs::path report) {
    return std::ranges::count(found.files, report.replace_extension(".sqlite")) > 0;
  });
  std::optional<std::set<int64_t>> own_ranks;
  if (!found.files.empty() && !subfolders.empty()) {
    own_ranks.emplace();
    for (const fs::path& file : found.files) own_ranks->insert(stated_rank(file));
    if (own_ranks == std::set{kUnknown})
      std::erase_if(subfolders, [](const fs::path& each) { return !is_of_graph_capture(each / "trace"); });
  }
  for (const fs::path& subfolder : subfolders) add_subfolder(traces_under(subfolder, depth + 1), own_ranks, found);
  return found;
}

Inputs traces_in(const fs::path& folder) {
  Inputs found = traces_under(folder, 0);
  // Alone, they are traces like any other.
  if (found.files.empty()) std::swap(found.files, found.captures);
  if (!found.files.empty()) return found;
  // Reading it says what is wrong.
  if (!found.unreadable.empty()) {
    refuse_other_format(found.unreadable.front());
    return {{found.unreadable.front()}};
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (const std::optional<OtherFormat> format = entry.is_regular_file() ? other_format_of(entry) : std::nullopt)
      throw Error("{} is a folder with no trace in it. {} is {}. {}", folder.string(), entry.path().string(),
                  format->what, format->remedy);
  }
  throw Error("{} is a folder with no trace in it. {}", folder.string(), what_is_read());
}

}  // namespace

Inputs list_inputs(const std::vector<fs::path>& paths) {
  Inputs inputs;
  std::set<fs::path> seen;
  for (const fs::path& path : paths) {
    if (std::error_code ignored; !fs::exists(path, ignored)) refuse_other_format(path);
    if (access(path.c_str(), R_OK) != 0) throw Error("cannot read {}: {}.", path.string(), last_system_error());
    const Inputs found = fs::is_directory(path) ? traces_in(path) : Inputs{{path}};
    inputs.is_from_folder = inputs.is_from_folder || fs::is_directory(path);
    inputs.unreadable.insert(inputs.unreadable.end(), found.unreadable.begin(), found.unreadable.end());
    inputs.captures.insert(inputs.captures.end(), found.captures.begin(), found.captures.end());
    for (const fs::path& file : found.files) {
      if (!fs::is_regular_file(file))
        throw Error("{} is not a regular file. Save the trace to one first.", file.string());
      if (seen.insert(fs::canonical(file)).second) inputs.files.push_back(file);
    }
  }
  return inputs;
}

}  // namespace ridgeline
