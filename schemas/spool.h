// What collectors write and prof-run reads. docs/architecture.md gives the protocol around these layouts.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <string_view>

#include "schemas/anomalies.h"
#include "schemas/beats.h"
#include "schemas/number_types.h"
#include "schemas/vocabulary.h"

namespace ridgeline::spool {

inline constexpr const char* kDirectoryVariable = "RIDGELINE_SPOOL";
inline constexpr const char* kCuptiVariable = "RIDGELINE_CUPTI";
// The CUDA kernels whose arguments are wanted: parts of their symbols, each followed by a comma.
inline constexpr const char* kArgumentsVariable = "RIDGELINE_KERNEL_ARGUMENTS";
// Set if PyTorch's memory is wanted, which Python must know before it imports PyTorch.
inline constexpr const char* kMemoryVariable = "RIDGELINE_MEMORY";
// Set by --inspect. If it is not empty, it is the pattern of --inspect-kernel.
inline constexpr const char* kInspectVariable = "RIDGELINE_INSPECT";
inline constexpr const char* kControlFile = "control";
inline constexpr const char* kSocketFile = "socket";  // for --start and --stop
inline constexpr const char* kSegmentExtension = ".segment";
// A text that is too long to repeat in every segment, such as a compiler's IR. Its name is its key in decimal.
inline constexpr const char* kDocumentExtension = ".document";
inline constexpr size_t kMaxDocumentBytes = 4 << 20;
inline constexpr const char* kDraftPrefix = "draft-";  // of a segment that has no header yet

inline constexpr uint64_t kControlMagic = 0x4c5254434e4c4452;  // "RDLNCTRL"
inline constexpr uint64_t kSegmentMagic = 0x4d4745534e4c4452;  // "RDLNSEGM"
inline constexpr uint32_t kVersion = 2;

// The one clock of a recording.
inline int64_t now_ns() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

// How often a collector looks at `is_armed`, and how long it is given to notice.
inline constexpr std::chrono::milliseconds kWatchPeriod{100};
inline constexpr int64_t kArmingNs = 300'000'000;

enum class Phase : uint32_t {
  waiting,  // for --delay or --start
  recording,
  draining,  // nothing new is recorded, but work already launched is
  full,      // the trace can take no more: records are counted and dropped
  closed,    // nobody reads the spool any more
};

enum Collector : uint32_t {
  kCudaCollector = 1,
  kOpenClCollector = 2,
  kNvtxCollector = 4,
  kTorchCollector = 8,
  kSampler = 16
};

// One per recording, mapped by every process. prof-run holds an exclusive flock on its file while it lives.
struct Control {
  uint64_t magic = kControlMagic;
  uint32_t version = kVersion;
  uint32_t needs_capture_range = 0;
  uint32_t wants_operators = 1;
  uint32_t wants_stacks = 0;
  int64_t origin_ns = 0;  // on the recording's clock
  int64_t origin_unix_ns = 0;
  std::atomic<Phase> phase{Phase::waiting};
  std::atomic<bool> disk_is_full{false};  // the cause of Phase::full, if that is not --max-size
  // Set from kArmingNs before a window opens until it is saved. Without it, collectors may take their hooks out.
  std::atomic<bool> is_armed{false};
  std::atomic<uint32_t> window{0};  // counts them
  // Processes between cudaProfilerStart and cudaProfilerStop, or in the steps that are wanted.
  std::atomic<int32_t> open_capture_ranges{0};
  std::atomic<int64_t> first_capture_ns{kUnknown};
  std::atomic<int64_t> last_capture_end_ns{kUnknown};
  std::atomic<WantedBeats> wanted_beats{WantedBeats::none};
  std::atomic<uint64_t> step_range{0};          // the key of --step's name, or 0
  std::atomic<int64_t> last_load_ns{kUnknown};  // of kernels, which shows that warm-up is not over
  std::atomic<bool> is_gated_by_steps{false};
  std::atomic<int64_t> free_bytes{kForever};  // what new segments may still take
  std::atomic<uint32_t> loaded_collectors{0};
  // Segments beyond the difference and those in the folder were deleted by someone else.
  std::atomic<uint32_t> segments_made{0};  // counted once they have their names
  std::atomic<uint32_t> segments_accounted_for{0};
  // Counted here rather than in segments, so that a full disk cannot hide a loss.
  std::array<std::atomic<uint64_t>, 64> anomalies{};
  // The CUDA devices on which a context was made, by a hash of their identity. Only these are worth sampling.
  std::array<std::atomic<uint64_t>, 64> used_devices{};

  static uint64_t key_of(std::string_view text) {
    uint64_t key = 0;
    for (const char c : text) key = key * 131 + static_cast<uint8_t>(c);
    return key | 1;
  }
  void announce_device(std::string_view identity) {
    const uint64_t key = key_of(identity);
    for (std::atomic<uint64_t>& slot : used_devices) {
      if (uint64_t held = 0; slot.compare_exchange_strong(held, key) || held == key) return;
    }
  }
  [[nodiscard]] bool uses_device(std::string_view identity) const {
    return std::ranges::any_of(used_devices, [key = key_of(identity)](const auto& slot) { return slot == key; });
  }

  void close() {
    is_armed = false;
    wanted_beats = WantedBeats::none;
    phase = Phase::closed;
  }
  [[nodiscard]] bool recording() const {
    const Phase now = phase.load(std::memory_order_relaxed);
    return (now == Phase::recording || now == Phase::full) &&
           ((needs_capture_range == 0 && !is_gated_by_steps.load(std::memory_order_relaxed)) ||
            open_capture_ranges.load(std::memory_order_relaxed) > 0);
  }
};
static_assert(kAnomalyCount <= 64 && std::atomic<int64_t>::is_always_lock_free);

// A process's place in a job.
struct Place {
  int32_t rank = -1;
  int32_t ranks = 0;  // if it is known

  [[nodiscard]] bool has_rank() const { return rank >= 0; }
  auto operator<=>(const Place&) const = default;
};

// A segment is a preallocated file with one writer, which holds an exclusive flock on it. It decodes on its own.
struct SegmentHeader {
  std::atomic<uint64_t> magic;  // stored last
  uint32_t version;
  std::atomic<uint32_t> committed;  // bytes from the file's start that hold whole records
  // The writer may still deliver events that start this early; kForever if none.
  std::atomic<int64_t> pending_since_ns;
  std::atomic<uint32_t> sealed;  // `committed` is final
  int32_t pid;
  uint64_t process_instance;      // tells apart programs that had the same pid
  Place place;                    // as the environment has it
  uint32_t promises_are_records;  // so one that is never kept is a loss
  std::array<char, 76> process_name;
};
static_assert(sizeof(SegmentHeader) == 128);

inline constexpr uint32_t kRecordAlignment = 8;
inline constexpr uint32_t kMaxTextBytes = 32 << 10;
inline constexpr uint32_t kMaxDefinitionBytes = 192 << 10;

enum class RecordType : uint16_t {
  unwritten,
  definition,
  thread_name,
  note,
  call,
  begin,
  end,
  overhead,
  work,
  allocation,
  operator_begin,
  operator_end,
  sample,
  tensor_memory,
  process_group,
  stream_wait,
  inspection
};

struct RecordHeader {
  RecordType type;
  uint16_t words;  // the record's size in units of kRecordAlignment
};

// The offset of an earlier Definition in the same segment; 0 for none.
using Ref = uint32_t;

// Followed by `length` bytes: a name, or one of the descriptions below.
struct Definition {
  static constexpr RecordType kType = RecordType::definition;
  RecordHeader header;
  uint32_t length;
};

struct ThreadName {
  static constexpr RecordType kType = RecordType::thread_name;
  RecordHeader header;
  int32_t tid;
  Ref name;
  uint32_t chosen_by_program;  // wins over the name that the system has
};

// Words to go with an anomaly's count.
struct Note {
  static constexpr RecordType kType = RecordType::note;
  RecordHeader header;
  uint32_t anomaly;
  Ref text;
  uint32_t unused;
};

// The process has joined torch.distributed's default group.
struct ProcessGroup {
  static constexpr RecordType kType = RecordType::process_group;
  RecordHeader header;
  Place place;
  uint32_t unused;
};

enum class Api : uint8_t { cuda_runtime, cuda_driver, opencl, nvtx, python };

struct Call {
  static constexpr RecordType kType = RecordType::call;
  RecordHeader header;
  int32_t tid;
  int64_t start_ns;
  int64_t end_ns;
  int64_t correlation;
  Ref name;        // a zero byte and a SiteDescription may follow it, also in a call's Begin
  int16_t status;  // the call's error code
  Api api;
  uint8_t role : 6;             // a CallRole
  uint8_t may_run_nothing : 1;  // so a launch without work is no loss
  uint8_t captured : 1;         // it became a graph node instead of running
};
static_assert(sizeof(Call) == 40);

// A call that makes a stream wait for an event of another. In OpenCL it is no call, but stands before one with a wait
// list.
struct StreamWait {
  static constexpr RecordType kType = RecordType::stream_wait;
  RecordHeader header;
  int32_t tid;
  int64_t start_ns;
  int64_t end_ns;
  int64_t correlation;
  int64_t awaited_correlation;  // of the call that recorded the event
  uint32_t stream;
  uint32_t awaited_stream;
  Ref name;
  Api api;
  std::array<uint8_t, 3> unused;
};

enum class SpanKind : uint8_t { call, range, process_range, mark };
enum class PayloadType : uint8_t { none, signed_integer, unsigned_integer, real, text };

// A field of an extended NVTX payload. Then: its name, and its value if that is text.
struct PayloadField {
  uint64_t type;  // a PayloadType
  uint64_t bits;
};

// Opens what may stay open for long: a range, a wait or a build. A mark has no End.
struct Begin {
  static constexpr RecordType kType = RecordType::begin;
  RecordHeader header;
  int32_t tid;
  int64_t time_ns;
  int64_t key;  // End closes the innermost Begin with this key
  uint64_t payload;
  Ref name;
  Ref domain;
  Ref detail;  // a build's options, or a range's category, which a zero byte and PayloadFields may follow
  SpanKind kind;
  Api api;
  uint8_t role;
  PayloadType payload_type;
};
static_assert(sizeof(Begin) == 48);

struct End {
  static constexpr RecordType kType = RecordType::end;
  RecordHeader header;
  int32_t tid;  // 0 for a process range
  int64_t time_ns;
  int64_t key;
  int32_t status;  // a call's error code
  Ref detail;      // if it failed, the Begin's detail again
};

struct Overhead {
  static constexpr RecordType kType = RecordType::overhead;
  RecordHeader header;
  Ref name;
  int64_t start_ns;
  int64_t end_ns;
};

// The time in which --inspect held the program up, with what it learnt of one launch, if of any.
struct Inspection {
  static constexpr RecordType kType = RecordType::inspection;
  RecordHeader header;
  Ref counts = 0;  // CountedValues
  int64_t start_ns;
  int64_t end_ns;
  int64_t correlation = kUnknown;
  int64_t configuration = kUnknown;  // numbers those of a process; unknown for a kernel of a graph, which is only noted
  Ref stalls = 0;                    // StallDescriptions
  uint32_t unused = 0;
};

struct CountedValue {
  int64_t count;  // an inspected::Count
  uint64_t bits;  // of a double
};

// Then: the file, which is empty if it is unknown, and the reason.
struct StallDescription {
  int64_t line;
  int64_t samples;
};

// The name of an overhead of no length, at the end of a gap between capture ranges.
inline constexpr std::string_view kRecordingResumed = "Recording resumed";
// And of one where --steps begins to record a process, if its optimiser has just stepped.
inline constexpr std::string_view kAfterOptimizer = "Recording began after an optimiser's step";
// The name of the overhead in which an operator's source line is found.
inline constexpr std::string_view kReadingStack = "Reading Python's stack";

struct Work {
  static constexpr RecordType kType = RecordType::work;
  RecordHeader header;
  Ref description;
  Ref device;
  uint32_t stream;
  int64_t start_ns;  // when the collector learnt of it, if untimed
  int64_t end_ns;    // kUnknown if untimed
  int64_t correlation;
  int64_t queued_ns = kUnknown;
  int64_t submitted_ns = kUnknown;
  int64_t bytes = kUnknown;
  int64_t graph_node = kUnknown;
  int64_t graph = kUnknown;
  Ref captured_operators = 0;  // CapturedLevels, outermost first
  uint32_t unused = 0;
};
static_assert(sizeof(Work) == 88);

struct Allocation {
  static constexpr RecordType kType = RecordType::allocation;
  RecordHeader header;
  Ref device;
  int64_t time_ns;
  int64_t address;  // kUnknown when the context ends, which releases all that it holds
  int64_t bytes;    // negative for a release
  int64_t context;
};

// What one of PyTorch's allocators reports.
struct TensorMemory {
  static constexpr RecordType kType = RecordType::tensor_memory;
  enum class Kind : int32_t { allocated, reserved, refused };
  RecordHeader header;
  int32_t tid;
  int64_t time_ns;
  int64_t address;
  int64_t bytes;        // negative for a release
  int64_t total_bytes;  // afterwards; those reserved for that kind, else those allocated
  Kind kind;
  int32_t gpu;  // negative for the CPU
};

// A value of one of a device's counter tracks.
struct Sample {
  static constexpr RecordType kType = RecordType::sample;
  RecordHeader header;
  Ref device;
  int64_t time_ns;
  double value;
  Ref name;
  uint32_t unused;
};

enum class OperatorKind : uint16_t {
  op,
  backward_node,
  annotation,
  library_call,
  xla_instruction,  // its input is a document's key: its HLO, what that calls, and two of locations, each with a zero
                    // byte
  triton_kernel     // its last input is a list: the key of its IR, its grid, and its stated FLOPs and bytes or -1
};

struct Operator {
  static constexpr RecordType kType = RecordType::operator_begin;
  RecordHeader header;
  int32_t tid;
  int64_t time_ns;
  int64_t sequence;
  Ref name;
  Ref inputs;  // InputHeads
  Ref site;
  uint32_t key;  // OperatorEnd closes the innermost Operator with this key
  OperatorKind kind;
  std::array<uint16_t, 3> unused;
};
static_assert(sizeof(Operator) == 48);

struct OperatorEnd {
  static constexpr RecordType kType = RecordType::operator_end;
  RecordHeader header;
  int32_t tid;  // where it began
  int64_t time_ns;
  uint32_t key;
  uint32_t unused;
};

enum class InputKind : uint16_t {
  other,
  integer,
  real,
  boolean,
  list,
  tensor,
  tensor_without_strides,
  tensor_without_shape,
  work  // no input, but the operator's StatedWork
};

// Followed by 64-bit words: a scalar's value, or `count` sizes and then strides. A list has `count` inputs instead.
struct InputHead {
  InputKind kind;
  uint16_t type;  // PyTorch's ScalarType
  uint32_t count;
};

// Of one call. An amount that is unknown is negative.
struct StatedWork {
  double flops = -1;
  double bytes = -1;
  NumberType type = NumberType::fp32;
  int32_t is_product = 0;
};

// Descriptions are a struct followed by texts, each a uint32_t length and its bytes.

// Then: the API's name, the device's name, and an identity that is the same in every process.
struct DeviceDescription {
  int64_t ordinal;
  DeviceProperties properties;
};

// Then: the name. A kernel may add its program's digest and build options, which CUDA leaves empty, and its arguments.
struct WorkDescription {
  WorkKind kind;
  Direction direction = Direction::unknown;
  MemoryKind memory = MemoryKind::unknown;
  LaunchShape shape;
};

// Then: the user's file, the path of modules, and the frames. Each may be empty. NativeFrames may follow.
struct SiteDescription {
  int64_t line;
};

// From the innermost. Then: the path of its program or library, unless that is the same as the frame's before.
struct NativeFrame {
  uint64_t return_address;  // as in that file
};

// Then: the operator's name, its site unless that is its caller's, and `input_bytes` of InputHeads.
struct CapturedLevel {
  OperatorKind kind;
  uint8_t is_first_node;      // of those that this call of it added to the graph
  uint8_t is_first_own_node;  // of those that it added itself, rather than through another operator
  uint32_t input_bytes;
};

// An `allocation` is no argument, but CUDA memory that one or more of them point into. No texts follow it.
enum class ArgumentKind : int64_t { unset, scalar, buffer, local, allocation };

// Then: its name and type where the runtime tells them, and a scalar's bytes.
struct ArgumentDescription {
  ArgumentKind kind = ArgumentKind::unset;
  int64_t bytes = kUnknown;
};

// Where torchrun, Open MPI, MPICH and Slurm put a process's rank and their number. The first that is set counts.
inline constexpr std::array<std::array<const char*, 2>, 4> kRankVariables{
    {{"RANK", "WORLD_SIZE"},
     {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
     {"PMI_RANK", "PMI_SIZE"},
     {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}};

}  // namespace ridgeline::spool
