// Rows of the tables in schemas/tables.sql. Every field is 64 bits wide, and kUnknown where the column is NULL.
#pragma once

#include <algorithm>

#include "analyzer/store/arguments.h"
#include "schemas/vocabulary.h"

namespace ridgeline {

using Id = int64_t;

// What slices of one name share. Names are ids of strings.
struct Label {
  static constexpr const char* kTable = "labels";
  SliceKind kind = SliceKind::generic;
  CallRole role = CallRole::other;
  Id name = kUnknown;
  Id category = kUnknown;
  Id domain = kUnknown;
  Id tensors = kUnknown;  // JSON: the shapes, types and strides of an operator's inputs
  Pass pass = Pass::forward;
  Id site = kUnknown;
};

// A Site, with ids of strings.
struct SiteRow {
  Id file = kUnknown;
  int64_t line = kUnknown;
  Id module = kUnknown;
  Id stack = kUnknown;
};

// One level of a path: the operators around a launch, or the operators and annotations that were running when a
// graph's node was captured. Work that has no operator may have its launch call as a path, for its site or its pass.
struct OperatorLevel {
  Id caller = kUnknown;
  Id label = kUnknown;
  Id arguments = kUnknown;    // JSON
  int64_t is_first_node = 0;  // the first work on the device of this level's call, so it stands for that call
  // Of this level and those around it.
  Id operator_label = kUnknown;  // the innermost
  Pass pass = Pass::forward;
  // On the innermost operator: this is the first work on the device that its call launched itself.
  int64_t is_first_own_work = 0;
};

// What tells launches of one name apart.
struct Config {
  static constexpr const char* kTable = "configs";
  WorkKind kind = WorkKind::kernel;
  Id name = kUnknown;
  Direction direction = Direction::unknown;
  MemoryKind memory = MemoryKind::unknown;
  Id program = kUnknown;
  Id build_options = kUnknown;
  Id buffer_sizes = kUnknown;
  LaunchShape shape;

  // Unlike a copy to or from elsewhere, whose speed is not the device's.
  [[nodiscard]] bool stays_on_device() const {
    return kind == WorkKind::kernel || kind == WorkKind::memset ||
           (kind == WorkKind::memcpy && direction == Direction::dtod);
  }
};

enum SliceFlag : int64_t {
  kMayStartWork = 1,   // GPU work with this correlation id belongs to the call
  kMustStartWork = 2,  // and if there is none, it was lost
  kCrossing = 4,       // it overlaps another slice without nesting, and is the one to set apart
  kFailed = 8,
  kRecursive = 16,     // a range inside another of its name, which already counts its time
  kFolded = 32,        // an only child of its own name, which the operator table counts as part of its parent
  kAsynchronous = 64,  // an annotation among operators that outlasts what began it, so the thread is not inside it
  kMayYield = 128,     // an operator that is left out if its caller accounts for it, or if it is a compiler's trial
};

constexpr bool counts_in_operator_table(SliceKind kind) {
  return kind == SliceKind::op || kind == SliceKind::range || kind == SliceKind::call;
}

// GPU clocks can put work slightly before the call that launched it, but never by more than this.
inline constexpr int64_t kLongestLeadOfWorkNs = 100'000'000;

struct SliceRow {
  static constexpr const char* kTable = "slice_events";
  Id lane = kUnknown;
  int64_t start = 0;
  Id id = kUnknown;
  int64_t duration = kUnknown;
  Id label = kUnknown;
  Id parent = kUnknown;
  int64_t child_ns = 0;
  int64_t correlation = kUnknown;  // for an unfinished slice, the key that its end would have
  Id arguments = kUnknown;         // JSON
  int64_t flags = 0;
  // The GPU work launched inside a range or an operator.
  int64_t gpu_count = kUnknown;
  int64_t gpu_ns = kUnknown;
  int64_t gpu_start_lag = kUnknown;
  int64_t gpu_end_lag = kUnknown;
  ArgumentNumbers numbers = kNoArgumentNumbers;
  // Its self times in the operator table.
  int64_t own_ns = kUnknown;
  int64_t own_gpu_ns = kUnknown;
  // The part of gpu_ns that the operator table does not count here: another thread's backward pass, as in PyTorch's
  // table, and replayed work that was also captured inside a slice of this name.
  int64_t uncounted_gpu_ns = kUnknown;

  [[nodiscard]] int64_t end() const { return known(duration) ? start + duration : kForever; }
};

struct WorkRow {
  static constexpr const char* kTable = "work_events";
  Id lane = kUnknown;
  int64_t start = 0;  // only roughly right for work without a duration
  Id id = kUnknown;
  int64_t duration = kUnknown;
  Id config = kUnknown;
  int64_t overlap_ns = 0;  // the part that earlier work on the device already covers; the rest adds to busy time
  int64_t bytes = kUnknown;
  int64_t correlation = kUnknown;
  Id arguments = kUnknown;  // JSON
  int64_t graph = kUnknown;
  int64_t graph_node = kUnknown;
  int64_t queued_lead = kUnknown;
  int64_t submitted_lead = kUnknown;
  Id launch = kUnknown;
  Id launch_lane = kUnknown;
  int64_t launch_lead = kUnknown;
  int64_t launch_duration = kUnknown;
  int64_t launch_position = kUnknown;  // among the work of that launch
  int64_t delay_ns = kUnknown;
  Id op = kUnknown;  // unknown if its operator is a captured one
  Id op_label = kUnknown;
  int64_t external_id = kUnknown;
  Id path = kUnknown;  // its innermost OperatorLevel
  Pass pass = Pass{kUnknown};
  Id forward_label = kUnknown;
  // A kernel may be launched to start early. Until the one before it on its stream has ended, it only waits.
  int64_t waiting_ns = 0;

  [[nodiscard]] int64_t end() const { return start + duration; }
  [[nodiscard]] int64_t running_ns() const { return duration - std::min(std::max<int64_t>(waiting_ns, 0), duration); }

  [[nodiscard]] Id captured_path() const { return known(op) || !known(op_label) ? kUnknown : path; }
};

// When work was launched; its own start if the trace lacks the launch.
inline int64_t launch_time(const WorkRow& work) { return work.start - value_or(work.launch_lead, 0); }

struct MemoryRow {
  static constexpr const char* kTable = "memory_events";
  Id lane = kUnknown;
  int64_t start = 0;
  Id id = kUnknown;
  int64_t bytes = 0;  // negative for a release
  int64_t address = kUnknown;
  int64_t context = 0;
  int64_t in_use = 0;
  Id label = kUnknown;               // the operator that allocated it, also on its release
  int64_t is_traced = 0;             // the trace has the allocation, and can tell its release
  int64_t refused_bytes = kUnknown;  // asked for in vain
};

struct CounterRow {
  static constexpr const char* kTable = "counter_events";
  static constexpr size_t kRealField = 3;
  Id lane = kUnknown;
  int64_t start = 0;
  Id id = kUnknown;
  double value = 0;
};

// One point of a flow. An arrow leads to it from the previous one.
struct FlowRow {
  static constexpr const char* kTable = "flow_events";
  Id lane = kUnknown;
  int64_t start = 0;
  Id id = kUnknown;
  Id label = kUnknown;
  Id arguments = kUnknown;  // JSON
  int64_t key = 0;          // the same for all its points
  FlowStep step = FlowStep::start;
  Id previous = kUnknown;
  Id previous_lane = kUnknown;
  int64_t previous_lead = kUnknown;
};

// From a slice of the backward pass to the operator that it differentiates.
struct BackwardLinkRow {
  static constexpr const char* kTable = "backward_links";
  Id id = kUnknown;
  Id forward = kUnknown;
  Id forward_lane = kUnknown;
  int64_t forward_start = 0;
  Id forward_label = kUnknown;
};

// PyTorch runs a GPU's backward pass on a thread of its own, while the thread that asked for it waits.
struct AwaitedPassRow {
  static constexpr const char* kTable = "awaited_passes";
  Id track = kUnknown;
  Id waiting_track = kUnknown;
  int64_t start = 0;
  int64_t end = kForever;
};

struct SharedLaunchRow {
  static constexpr const char* kTable = "shared_launches";
  Id launch;
  int64_t parts;
};

// Arithmetic that keeps the unknown unknown.
constexpr int64_t minus(int64_t a, int64_t b) { return known(a) && known(b) ? a - b : kUnknown; }
constexpr int64_t plus(int64_t a, int64_t b) { return known(a) && known(b) ? a + b : kUnknown; }

}  // namespace ridgeline
