#include "collector/launcher/file_size_limit.h"

#include <sys/resource.h>

#include <optional>

#include "analyzer/base/error.h"
#include "analyzer/base/text.h"

namespace ridgeline::launcher {
namespace {

// An empty trace, and the room that a recording keeps for finishing.
constexpr rlim_t kSmallestLimitBytes = 704'000;

std::optional<rlimit> inherited;

}  // namespace

void make_room_under_file_size_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= kSmallestLimitBytes) return;
  inherited = limit;
  limit.rlim_cur = limit.rlim_max;
  if (limit.rlim_max >= kSmallestLimitBytes && setrlimit(RLIMIT_FSIZE, &limit) == 0) return;
  throw Error(
      "the file size limit (ulimit -f) is {}, and a trace needs at least {}. Raise it, or set it for the program "
      "alone: "
      "prof-run -- sh -c 'ulimit -f N; exec PROGRAM'",
      format_bytes(limit.rlim_max), format_bytes(kSmallestLimitBytes));
}

void restore_file_size_limit() {
  if (inherited) setrlimit(RLIMIT_FSIZE, &*inherited);
}

}  // namespace ridgeline::launcher
