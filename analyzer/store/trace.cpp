#include "analyzer/store/trace.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "analyzer/base/error.h"
#include "analyzer/base/text.h"

namespace ridgeline {
namespace {

[[noreturn]] void refuse_as_no_trace(const fs::path& path, std::string_view what) {
  throw Error("{} is {}, not a Ridgeline trace. Record one with: prof-run -- PROGRAM", path.string(), what);
}

[[noreturn]] void refuse_as_unfinished(const fs::path& path) {
  if (is_locked(path)) throw Error("{} is still being recorded. Wait for prof-run to finish.", path.string());
  throw Error("{} is an interrupted recording. Finish it with: prof-analyze import {}", path.string(),
              shell_quoted(path.string()));
}

fs::path checked_file(const fs::path& path, Trace::State accepted) {
  const Descriptor file = open_file(path, O_RDONLY | O_NONBLOCK);
  if (!file) {
    const std::string cause = last_system_error();
    const fs::path partial = path.string() + ".partial";
    if (access(partial.c_str(), F_OK) == 0) refuse_as_unfinished(partial);
    throw Error("cannot read {}: {}.", path.string(), cause);
  }
  if (!fs::is_regular_file(path)) refuse_as_no_trace(path, fs::is_directory(path) ? "a folder" : "a pipe or device");
  // Without its journal rolled back, a recording in progress may look damaged.
  const bool has_journal = access(journal_path(path).c_str(), F_OK) == 0;
  if (is_locked(path) || (has_journal && accepted == Trace::State::finished)) refuse_as_unfinished(path);

  std::array<char, 16> magic{};
  const ssize_t size = read(file.number(), magic.data(), magic.size());
  if (size == 0) refuse_as_no_trace(path, "empty");
  if (!is_sqlite({magic.data(), magic.size()})) refuse_as_no_trace(path, "some other kind of file");
  return path;
}

}  // namespace

TraceFile::TraceFile(const fs::path& path, State accepted)
    : file(checked_file(path, accepted), accepted == State::any ? Database::Access::write : Database::Access::read) {
  if (file.integer("PRAGMA application_id") != kApplicationId) refuse_as_no_trace(path, "another program's database");
  if (const int64_t version = file.integer("PRAGMA user_version"); version > kFormatVersion) {
    throw Error("{} has format {}, and this Ridgeline reads up to {}. Update Ridgeline to open it.", path.string(),
                version, kFormatVersion);
  }
  // SQLite fills a short last page with zeros.
  if (static_cast<int64_t>(fs::file_size(path)) < file.integer("PRAGMA page_count") * file.integer("PRAGMA page_size"))
    file.fail_as_damaged("its last page is incomplete");
  loaded_header = load_header(file);
}

Trace::Trace(const fs::path& path, State accepted)
    : TraceFile(path, accepted),
      EventReader(file, loaded_header),
      Dictionary(file),
      select_link_(file, "SELECT * FROM backward_links WHERE id = ?"),
      select_parts_(file, "SELECT parts FROM shared_launches WHERE launch = ?"),
      has_shared_launches_(known(file.integer("SELECT 1 FROM shared_launches"))) {
  if (accepted == State::finished && !known(loaded_header.finished)) refuse_as_unfinished(path);
}

int64_t Trace::parts_of_launch(Id launch) const {
  if (has_shared_launches_ && launch != last_launch_.launch) {
    last_launch_ = {launch, select_parts_.with(launch).step() ? std::max<int64_t>(select_parts_.integer(0), 1) : 1};
  }
  return last_launch_.parts;
}

std::optional<BackwardLinkRow> Trace::backward_link(Id slice) const {
  return select_link_.with(slice).step() ? std::optional(checked(select_link_.row<BackwardLinkRow>())) : std::nullopt;
}

std::vector<AwaitedPassRow> Trace::awaited_passes() const {
  std::vector<AwaitedPassRow> passes;
  for (Statement select(file, "SELECT * FROM awaited_passes ORDER BY start"); select.step();) {
    const auto& pass = passes.emplace_back(select.row<AwaitedPassRow>());
    for (const Id track : {pass.track, pass.waiting_track}) require_among(track, loaded_header.tracks.size());
  }
  return passes;
}

}  // namespace ridgeline
