#include "collector/spool/segment.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "collector/spool/session.h"
#include "collector/spool/shut_out.h"
#include "schemas/disk_room.h"

namespace ridgeline::spool {
namespace {

constexpr size_t kPopulatedBytes = 64 << 10;

// The kernel draws these bytes anew at each exec, and every library in the process sees the same ones.
uint64_t process_instance() {
  const auto* random = reinterpret_cast<const char*>(getauxval(AT_RANDOM));  // NOLINT(performance-no-int-to-ptr)
  // They also seed the stack protector, so keep only a short hash.
  return random == nullptr ? 0 : static_cast<uint32_t>(std::hash<std::string_view>{}({random, 16}));
}

int32_t number_in(const char* variable) {
  const char* text = std::getenv(variable);
  int32_t number = -1;
  if (text != nullptr) std::from_chars(text, text + std::strlen(text), number);
  return number;
}

Place place_in_environment() {
  for (const auto& [rank, size] : kRankVariables) {
    const Place place{number_in(rank), std::max(number_in(size), 0)};
    // Slurm also calls a batch script, and a shell on a node, task 0.
    if (place.has_rank() && (place.ranks > 1 || !std::string_view(rank).starts_with("SLURM_"))) return place;
  }
  return {};
}

// Read once in each process, at its first record: on the collector's own threads getenv could race with a setenv.
Place process_place() {
  static std::atomic<pid_t> read_by{0};
  static std::atomic<Place> place{Place{}};
  if (read_by != getpid()) {
    place = place_in_environment();
    read_by = getpid();
  }
  return place;
}

void fill_in(SegmentHeader& header, int64_t pending_since_ns, Promises promises) {
  header.version = kVersion;
  header.committed = sizeof(SegmentHeader);
  header.pending_since_ns = pending_since_ns;
  header.pid = getpid();
  header.process_instance = process_instance();
  header.place = process_place();
  header.promises_are_records = promises == Promises::records ? 1 : 0;
  // A program may retitle itself with its arguments, which can hold secrets.
  const std::string_view title = program_invocation_short_name;
  title.substr(0, std::min(title.find(" -"), title.find('=')))
      .copy(header.process_name.data(), header.process_name.size() - 1);
  header.magic.store(kSegmentMagic, std::memory_order_release);
}

// The descriptor is closed again, since programs close ones they do not know. The mapping keeps the lock.
char* map_new_file(std::string& path, size_t bytes) {
  const auto length = static_cast<off_t>(bytes);
  if (length > largest_file_bytes()) return nullptr;
  const int file = mkostemp(path.data(), O_CLOEXEC);
  if (file < 0 && errno == EACCES) report_shut_out(errno);
  if (file < 0) return nullptr;
  // Under sudo, or prof-run could not read it.
  if (struct stat folder{}; geteuid() == 0 && stat(directory().c_str(), &folder) == 0 && folder.st_uid != 0)
    std::ignore = fchown(file, folder.st_uid, folder.st_gid);
  flock(file, LOCK_EX | LOCK_NB);
  void* memory = MAP_FAILED;
  // Blocks are reserved now: a store into a hole on a full disk would be a SIGBUS.
  if (length <= disk_room(file, DiskUser::spool) && posix_fallocate(file, 0, length) == 0) {
    memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  }
  close(file);
  if (memory == MAP_FAILED) {
    unlink(path.c_str());
    return nullptr;
  }
  madvise(memory, bytes, MADV_DONTFORK);
  return static_cast<char*>(memory);
}

// It gets its name once it has its header, so one without a header is damaged.
Segment map_new_segment(size_t bytes, int64_t pending_since_ns, Promises promises) {
  std::string draft = directory() + "/" + kDraftPrefix + "XXXXXX";
  Segment segment{.memory = map_new_file(draft, bytes), .size = static_cast<uint32_t>(bytes)};
  if (!segment) return {};
  // Or this first store would read ahead through the whole file, which is the pager's work.
  madvise(segment.memory, bytes, MADV_RANDOM);
  fill_in(segment.header(), pending_since_ns, promises);
  madvise(segment.memory, bytes, MADV_NORMAL);
  // The time comes first so that names sort in the order of writing.
  const std::string time = std::to_string(now_ns());
  const std::string name =
      std::string(20 - time.size(), '0') + time + draft.substr(draft.rfind('-')) + kSegmentExtension;
  if (rename(draft.c_str(), (directory() + "/" + name).c_str()) == 0) {
    ++control().segments_made;
    return segment;
  }
  segment.unmap();
  unlink(draft.c_str());
  return {};
}

}  // namespace

Segment Segment::make(size_t bytes, int64_t pending_since_ns, Promises promises) {
  if (close_if_launcher_died()) return {};
  const auto claimed = static_cast<int64_t>(bytes);
  const bool has_room = control().free_bytes.fetch_sub(claimed) >= claimed;
  const Segment segment = has_room ? map_new_segment(bytes, pending_since_ns, promises) : Segment{};
  if (!segment) control().free_bytes += claimed;
  return segment;
}

int64_t put_document(std::string_view text) {
  const auto key = static_cast<int64_t>(std::hash<std::string_view>{}(text) >> 1);
  if (text.empty() || text.size() > kMaxDocumentBytes || close_if_launcher_died()) return key;
  const int program_errno = errno;
  const std::string path = directory() + "/" + std::to_string(key) + kDocumentExtension;
  std::string draft = directory() + "/" + kDraftPrefix + "XXXXXX";
  if (char* memory = access(path.c_str(), F_OK) != 0 ? map_new_file(draft, text.size()) : nullptr) {
    text.copy(memory, text.size());
    munmap(memory, text.size());
    if (rename(draft.c_str(), path.c_str()) != 0) unlink(draft.c_str());
  }
  errno = program_errno;
  return key;
}

// Pages cost less several at a time than by a fault each. Before Linux 5.14 this fails, and they fault.
void Segment::populate(size_t bytes) {
  constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE, which older headers lack
  const int program_errno = errno;
  while (populated < bytes) {
    const auto part = static_cast<uint32_t>(std::min<size_t>(size - populated, kPopulatedBytes));
    madvise(memory + populated, part, kPopulateWrite);
    populated += part;
  }
  errno = program_errno;
}

void Segment::unmap() {
  if (memory != nullptr) munmap(memory, size);
  *this = {};
}

}  // namespace ridgeline::spool
