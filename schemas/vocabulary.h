// Values shared by spools and trace files. The numbers are stored, and views.sql spells them out: only append.
#pragma once

#include <array>
#include <cstdint>
#include <limits>

namespace ridgeline {

// Stands for SQL's NULL wherever a number may be missing.
inline constexpr int64_t kUnknown = std::numeric_limits<int64_t>::min();
inline constexpr int64_t kForever = std::numeric_limits<int64_t>::max();

constexpr bool known(int64_t value) { return value != kUnknown; }
constexpr int64_t value_or(int64_t value, int64_t fallback) { return known(value) ? value : fallback; }

inline constexpr int32_t kApplicationId = 0x52444c4e;  // "RDLN"
inline constexpr int32_t kFormatVersion = 2;

enum class TrackKind : int64_t {
  thread = 0,
  async = 1,
  stream = 2,
  counter = 3,
  memory = 4,
  overhead = 5,
  samples = 6
};

// A sample lasts while its thread's stack and state stay the same. Its name is its function, its category its state and
// its domain its innermost frame. It has the role of a wait if the thread waits for another.
enum class SliceKind : int64_t { generic = 0, call = 1, range = 2, op = 3, overhead = 4, mark = 5, sample = 6 };

enum class ThreadState { running, gil, blocked, descheduled };
inline constexpr std::array kThreadStateNames{"running", "gil", "blocked", "descheduled"};

// A flow's end belongs to the slice around it, or to the next one on its thread.
enum class FlowStep : int64_t { start = 0, step = 1, end = 2, end_at_next_slice = 3 };

// Autograd numbers its nodes on each thread. A stored sequence number is that, plus this times the thread if known.
inline constexpr int64_t kSequencesPerThread = int64_t{1} << 40;

// The part of a training step that a slice opens.
enum class Pass : int64_t { forward = 0, backward = 1, optimizer = 2, compilation = 3 };
inline constexpr std::array<const char*, 4> kPassNames{"forward", "backward", "optimizer", "compilation"};

enum class CallRole : int64_t {
  other = 0,
  launch = 1,
  graph_launch = 2,
  copy = 3,
  allocation = 4,
  wait = 5,
  build = 6
};
inline constexpr std::array kCallRoleNames{"other", "launch", "launch", "copy", "allocation", "wait", "build"};

// A `failed` command never ran. It is kept so that its launch is not mistaken for one whose work was lost.
enum class WorkKind : int64_t { kernel = 0, memcpy = 1, memset = 2, failed = 3 };

enum class Direction : int64_t { unknown = 0, htod = 1, dtoh = 2, dtod = 3, htoh = 4, ptop = 5 };
inline constexpr std::array<const char*, 6> kDirectionNames{nullptr, "HtoD", "DtoH", "DtoD", "HtoH", "PtoP"};

// For a copy, the host's side if it has one. A `mapped` region may be shared rather than moved.
enum class MemoryKind : int64_t { unknown = 0, pageable = 1, pinned = 2, device = 3, managed = 4, mapped = 5 };
inline constexpr std::array<const char*, 6> kMemoryKindNames{nullptr,  "pageable", "pinned",
                                                             "device", "managed",  "mapped"};

// The side that decides how fast a copy can be.
constexpr MemoryKind memory_of_copy(MemoryKind source, MemoryKind destination) {
  for (const MemoryKind kind : {MemoryKind::pageable, MemoryKind::unknown, MemoryKind::managed, MemoryKind::pinned}) {
    if (source == kind || destination == kind) return kind;
  }
  return MemoryKind::device;
}

using Dimensions = std::array<int64_t, 3>;
inline constexpr Dimensions kUnknownDimensions{kUnknown, kUnknown, kUnknown};

// The sizes and resources of a kernel launch.
struct LaunchShape {
  Dimensions grid = kUnknownDimensions;
  Dimensions block = kUnknownDimensions;
  Dimensions global = kUnknownDimensions;
  int64_t registers = kUnknown;                // per thread
  int64_t shared_bytes = kUnknown;             // per block, static and dynamic
  int64_t local_bytes = kUnknown;              // per thread
  int64_t shared_carveout_percent = kUnknown;  // of the SM's shared memory, if the program chose

  bool operator==(const LaunchShape&) const = default;
};

struct DeviceProperties {
  int64_t sms = kUnknown;
  int64_t compute_major = kUnknown;
  int64_t compute_minor = kUnknown;
  int64_t memory_bytes = kUnknown;
  int64_t cache_bytes = kUnknown;
  int64_t clock_khz = kUnknown;
  int64_t memory_clock_khz = kUnknown;
  int64_t memory_bus_bits = kUnknown;
  int64_t warp_size = kUnknown;
  int64_t threads_per_block = kUnknown;
  int64_t threads_per_sm = kUnknown;
  int64_t blocks_per_sm = kUnknown;
  int64_t registers_per_block = kUnknown;
  int64_t registers_per_sm = kUnknown;
  int64_t shared_bytes_per_block = kUnknown;
  int64_t shared_bytes_per_block_optin = kUnknown;
  int64_t shared_bytes_per_sm = kUnknown;
  int64_t reserved_shared_bytes_per_block = kUnknown;
};

}  // namespace ridgeline
