#include "analyzer/sources/spool/recording.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "analyzer/base/error.h"
#include "analyzer/base/permissions.h"
#include "analyzer/base/text.h"
#include "analyzer/model/roofs/calibration.h"
#include "analyzer/sources/replaceable.h"
#include "analyzer/sources/spool/recovery.h"
#include "analyzer/sources/stored/stored_source.h"

namespace ridgeline {
namespace {

constexpr int64_t kCommitPeriodNs = 1'000'000'000;
// A backlog is swept this much trace time at a go, with commits and progress in between.
constexpr int64_t kSweepStepNs = 100'000'000;
constexpr int64_t kLongestDrainNs = 100'000'000;
// Counted as well as timed, because Ctrl+Z stops the program and prof-run alike while the clock runs on.
constexpr size_t kPollsOfPatience = 5;
constexpr int64_t kSmallestSpoolBytes = 64 << 20;

fs::path free_name_like(const fs::path& wanted) {
  fs::path path = wanted;
  std::error_code ignored;
  for (int copy = 2; fs::exists(path, ignored); ++copy)
    path.replace_filename(fmt::format("{}-{}{}", wanted.stem().string(), copy, wanted.extension().string()));
  return path;
}

}  // namespace

fs::path partial_path(const fs::path& output) { return output.string() + ".partial"; }

fs::path spool_copy_path(const fs::path& partial) { return partial.string() + "-spool"; }

void remove_partial(const fs::path& partial) {
  SpoolFolder::reopen(spool_copy_path(partial)).remove();
  unlink(journal_path(partial).c_str());
  unlink(partial.c_str());
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Recording::PartialFile::PartialFile(const fs::path& output, bool may_replace) : path(partial_path(output)) {
  require_safe_output(output, OutputKind::trace, may_replace);
  lock = create_for(output, path, O_RDWR | O_CREAT | O_EXCL);
  if (!lock && errno == EEXIST) {
    if (is_locked(path)) throw NameTaken("another prof-run is writing {}. Give -o another name.", output.string());
    require_safe_output(path, OutputKind::trace, true);
    if (!may_replace) {
      throw NameTaken(
          "{} is an interrupted recording. Keep it with `prof-analyze import {}`, or discard it with --force.",
          path.string(), shell_quoted(path.string()));
    }
    discard(path);
    lock = create_for(output, path, O_RDWR | O_CREAT | O_EXCL);
  }
  if (!lock) {
    throw Error("cannot write {}: {}. Give -o a file in a folder that you can write to.", output.string(),
                last_system_error());
  }
  if (!may_replace && fs::exists(output)) {
    unlink(path.c_str());
    throw NameTaken("another prof-run has just written {}. Give -o another name.", output.string());
  }
  // Only a courtesy to other commands, so a file system without locks is fine.
  flock(lock.number(), LOCK_EX | LOCK_NB);
}

Recording::PartialFile::~PartialFile() {
  if (!keep) remove_partial(path);
}

LiveSpool::LiveSpool(const fs::path& scratch_folder)
    : folder(SpoolFolder::create(scratch_folder)), source(folder, host_name()) {
  restart_clock();
}

LiveSpool::~LiveSpool() {
  folder.control().close();
  if (!is_needed_for_recovery) folder.remove();
}

void LiveSpool::restart_clock() const {
  folder.control().origin_ns = spool::now_ns();
  folder.control().origin_unix_ns =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

Recording::Recording(LiveSpool& spool, RecordingOptions options)
    : options_(std::move(options)),
      partial_(options_.output, options_.may_replace),
      spool_(spool),
      control_(spool.folder.control()),
      ingest_(std::make_unique<Ingest>(partial_.path, IngestOptions{.scratch_folder = spool.folder.path(),
                                                                    .durability = Durability::commits,
                                                                    .size_limit_bytes = options_.size_limit_bytes})) {
  // A backlog beyond this could never be stored.
  control_.free_bytes = std::max(std::min(options_.size_limit_bytes, kForever / 8) * 4, kSmallestSpoolBytes);
  header().source = "recording";
  header().command = valid_utf8(options_.command);
  header().declared_work = options_.declared_work;
  header().spool = spool.folder.path();
  header().origin_unix_ns = control_.origin_unix_ns;
  ingest_->writer().source({.host = host_name()});
  if (!options_.starts_with_program) {
    spool.source.skim();
    watermark_ns_ = spool::now_ns() - control_.origin_ns;
  }
  try {
    spool.source.attach(*ingest_, watermark_ns_);
    ingest_->sweep_before(watermark_ns_);
    spool.source.commit(watermark_ns_);
  } catch (...) {
    spool.source.detach();
    throw;
  }
}

Recording::~Recording() { spool_.source.detach(); }

// The least frontier of the recent polls. That covers a promise handed from one writer to another between two polls.
int64_t Recording::next_watermark(int64_t now_ns, int64_t pending_since_ns) {
  polls_.push_back({now_ns, std::min(now_ns, pending_since_ns)});
  while (polls_.size() > kPollsOfPatience && now_ns - polls_[1].time_ns >= options_.patience_ns) polls_.pop_front();
  if (polls_.size() < kPollsOfPatience || now_ns - polls_.front().time_ns < options_.patience_ns) return watermark_ns_;
  return std::max(watermark_ns_, std::ranges::min(polls_, {}, &Poll::frontier_ns).frontier_ns);
}

bool Recording::drain() {
  const int64_t start_ns = spool::now_ns();
  const int64_t watermark_ns = next_watermark(start_ns - control_.origin_ns, spool_.source.poll());
  while (!sweep_toward(watermark_ns)) {
    if (spool::now_ns() - start_ns > kLongestDrainNs) return false;
  }
  return true;
}

// One step. Returns whether it has arrived.
bool Recording::sweep_toward(int64_t watermark_ns) {
  const int64_t earliest_ns = std::min(ingest_->earliest(), spool_.source.earliest());
  const int64_t step_end_ns = earliest_ns == kForever ? kForever : earliest_ns + kSweepStepNs;
  watermark_ns_ = std::clamp(step_end_ns, watermark_ns_, watermark_ns);
  spool_.source.decode_before(watermark_ns_);
  for (Device& device : std::span(header().devices).subspan(std::exchange(devices_seen_, header().devices.size()))) {
    device.calibration = remembered_calibration(device);
  }
  ingest_->sweep_before(watermark_ns_);
  if (const std::optional<Anomaly> shortage = ingest_->shortage()) {
    control_.disk_is_full = shortage == Anomaly::disk_full;
    spool::Phase expected = spool::Phase::recording;
    control_.phase.compare_exchange_strong(expected, spool::Phase::full);
  }
  if (spool::now_ns() - last_commit_ns_ >= std::min(kCommitPeriodNs, options_.patience_ns)) commit();
  return watermark_ns_ == watermark_ns;
}

void Recording::commit() {
  spool_.source.commit(watermark_ns_);
  // Starts writing to the disk, or the sync at the end would take longer the longer the run.
  sync_file_range(partial_.lock.number(), 0, 0, SYNC_FILE_RANGE_WRITE);
  last_commit_ns_ = spool::now_ns();
}

void Recording::copy_spool() { spool_.folder.copy_to(spool_copy_path(partial_.path)); }

void Recording::finish(const RecordingEnd& end, const std::function<void(int64_t)>& progress,
                       SamplesByPid last_samples) {
  control_.phase = end.is_last ? spool::Phase::closed : spool::Phase::waiting;
  control_.is_armed = false;
  header().cover(end.start_ns - control_.origin_ns);
  header().cover(end.end_ns - control_.origin_ns);
  header().exit_status = end.exit_status;
  spool_.source.poll();
  do {
    progress(ingest_->backlog() + spool_.source.backlog());
  } while (!sweep_toward(kForever));
  add_samples(last_samples, end.end_ns);
  ingest_->sweep_before(kForever);
  spool_.source.count_losses(end.end_ns - control_.origin_ns);
  const bool needs_rebuild = ingest_->needs_rebuild();
  // So that readers sweep it again, unless we can.
  if (needs_rebuild) header().derived_version = kNeedsSweep;
  ingest_->finish();
  spool_.source.detach();
  ingest_ = nullptr;

  spool_.folder.remove_copy();
  partial_.lock = Descriptor();
  try {
    if (needs_rebuild) rebuild(partial_.path, spool_.folder.path());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): with no room for a second copy, the first is the trace
  }
  if (!options_.may_replace || !is_replaceable(options_.output, OutputKind::trace))
    options_.output = free_name_like(options_.output);
  publish(partial_.path, options_.output);
  spool_.source.forget_losses();
  spool_.is_needed_for_recovery = false;
}

}  // namespace ridgeline
