#include "analyzer/sources/spool/spool_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "analyzer/base/error.h"
#include "analyzer/base/time_range.h"
#include "schemas/disk_room.h"

namespace ridgeline {
namespace {

// A first segment for a few threads.
constexpr int64_t kLeastUsefulBytes = 256 << 10;

std::vector<fs::path> files_with(const char* extension, const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().native().ends_with(extension)) files.push_back(entry.path());
  }
  return files;
}

void remove_spool(const fs::path& folder) {
  std::error_code ignored;
  // First, so that collectors make no more segments.
  fs::remove(folder / spool::kControlFile, ignored);
  if (fs::is_socket(folder / spool::kSocketFile, ignored)) fs::remove(folder / spool::kSocketFile, ignored);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.ends_with(spool::kSegmentExtension) || name.ends_with(spool::kDocumentExtension) ||
        name.ends_with(spool::kBeatsExtension) || name.starts_with(spool::kDraftPrefix))
      fs::remove(entry, ignored);
  }
  rmdir(folder.c_str());
}

}  // namespace

SpoolFolder::SpoolFolder(fs::path path, Descriptor control_file)
    : path_(std::move(path)), control_file_(std::move(control_file)), mapping_(control_file_, true) {}

SpoolFolder SpoolFolder::create(const fs::path& parent) {
  const auto fail = [&] {
    return Error("cannot create a spool in {}: {}. Give --tmp-dir a local folder that you can write to.",
                 parent.string(), last_system_error());
  };
  std::string path = fs::absolute(parent) / "ridgeline-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) throw fail();
  Descriptor file = open_file(fs::path(path) / spool::kControlFile, O_RDWR | O_CREAT | O_EXCL, 0600);
  if (file) errno = posix_fallocate(file.number(), 0, sizeof(spool::Control));
  if (file && disk_room(file.number(), DiskUser::spool) < kLeastUsefulBytes) errno = ENOSPC;
  const bool prepared = file && errno == 0 && flock(file.number(), LOCK_EX | LOCK_NB) == 0;
  SpoolFolder folder(path, prepared ? std::move(file) : Descriptor());
  if (folder.mapping_.bytes().empty()) {
    const int cause = errno;
    folder.remove();
    errno = cause;
    throw fail();
  }
  // systemd-tmpfiles leaves a locked folder alone, however long a server has been paused.
  folder.lock_ = open_file(path, O_RDONLY);
  flock(folder.lock_.number(), LOCK_EX | LOCK_NB);
  new (folder.mapping_.bytes().data()) spool::Control;
  return folder;
}

SpoolFolder SpoolFolder::reopen(const fs::path& path) { return {path, open_file(path / spool::kControlFile, O_RDWR)}; }

SpoolFolder::State SpoolFolder::state() const {
  if (!control_file_) return State::gone;
  const size_t size = mapping_.bytes().size();
  if (size < sizeof(control().magic) + sizeof(control().version) || control().magic != spool::kControlMagic)
    return State::damaged;
  if (control().version != spool::kVersion) return State::of_another_version;
  const bool is_sound =
      size >= sizeof(spool::Control) && control().origin_ns >= 0 && control().origin_ns < kLargestTimeNs / 2;
  return is_sound ? State::usable : State::damaged;
}

std::vector<fs::path> SpoolFolder::segments() const { return files_with(spool::kSegmentExtension, path_); }

void SpoolFolder::copy_to(const fs::path& path) {
  if (mkdir(path.c_str(), 0700) != 0) return;
  const Descriptor folder = open_file(path, O_RDONLY);
  std::vector<fs::path> files = segments();
  // Oldest first, so that a copy that is cut short has no gap.
  std::ranges::sort(files);
  const std::vector<fs::path> documents = files_with(spool::kDocumentExtension, path_);
  files.insert(files.begin(), documents.begin(), documents.end());
  files.insert(files.begin(), path_ / spool::kControlFile);
  int64_t bytes = 0;
  std::error_code error;
  for (const fs::path& file : files) bytes += static_cast<int64_t>(fs::file_size(file, error));
  // The trace needs about as much again.
  if (2 * bytes > disk_room(folder.number(), DiskUser::spool)) return remove_spool(path);
  for (const fs::path& file : files) {
    if (!fs::copy_file(file, path / file.filename(), error)) return remove_spool(path);
  }
  copy_ = std::make_unique<SpoolFolder>(reopen(path));
  if (copy_->state() != State::usable) remove_copy();
}

void SpoolFolder::remove_copy() {
  if (copy_ != nullptr) std::exchange(copy_, nullptr)->remove();
}

bool SpoolFolder::remove_segment(const std::string& name) const {
  if (copy_ != nullptr && !copy_->remove_segment(name)) return false;
  // First, so that a kill in between does not look like a loss.
  ++control().segments_accounted_for;
  std::error_code error;
  fs::remove(path_ / name, error);
  if (error) --control().segments_accounted_for;
  return !error;
}

void SpoolFolder::remove() const { remove_spool(path_); }

}  // namespace ridgeline
