// The results.json of the first rocprof. Its events are Chrome's, with the columns of its tables as their arguments.

#include <algorithm>

#include "analyzer/base/text.h"
#include "analyzer/sources/chrome/json_events.h"
#include "analyzer/sources/chrome/scanner.h"
#include "analyzer/sources/common/call_roles.h"
#include "analyzer/sources/format.h"

namespace ridgeline {
namespace {

// Only arrows join a call to its work. One starts within the call, and ends where the work starts.
class Arrows {
 public:
  void add(const JsonEvent& event) {
    constexpr size_t kMostArrows = 4'000'000;
    if (event.category != "DataFlow") return;
    const bool is_start = event.phase == "s";
    std::vector<End>& ends = is_start ? starts_ : ends_;
    if (ends.size() < kMostArrows)
      ends.push_back({event.number(is_start ? "tid" : "pid"), event.number("ts"), event.number("id")});
  }

  void sort() {
    std::ranges::sort(starts_);
    std::ranges::sort(ends_);
  }

  // Both give the arrow's id, once.
  int64_t take_start(const JsonEvent& call) {
    return take(starts_, call.number("tid"), call.number("ts"),
                std::clamp<int64_t>(call.number("dur"), 0, kForever - 1) + 1);
  }
  int64_t take_end(const JsonEvent& work) { return take(ends_, work.number("pid"), work.number("ts"), 0); }

 private:
  struct End {
    int64_t row;  // the thread of a start, and the pid that stands for the device of an end
    int64_t time_us;
    int64_t id;
    auto operator<=>(const End&) const = default;
  };

  static int64_t take(std::vector<End>& ends, int64_t row, int64_t from_us, int64_t length_us) {
    constexpr int kMostTried = 8;
    auto end = std::ranges::partition_point(
        ends, [&](const End& each) { return std::tie(each.row, each.time_us) < std::tie(row, from_us); });
    for (int left = kMostTried; left > 0 && end != ends.end() && end->row == row; --left, ++end) {
      if (static_cast<uint64_t>(end->time_us) - static_cast<uint64_t>(from_us) > static_cast<uint64_t>(length_us))
        break;
      if (known(end->id)) return std::exchange(end->id, kUnknown);
    }
    return kUnknown;
  }

  std::vector<End> starts_;
  std::vector<End> ends_;
};

class RocprofSource {
 public:
  RocprofSource(const fs::path& path, Ingest& ingest, const InputPlace& place)
      : trace_(path, ingest, place, "rocprof") {}

  void read(const ImportProgress& progress) {
    for_each_json_event(
        trace_.path(), [&](double fraction) { progress("reading", fraction / 2); },
        [&](const JsonEvent& event) {
          arrows_.add(event);
          // With both --hip-trace and --hsa-trace, each kernel is listed twice.
          has_hip_work_ = has_hip_work_ || event.arguments.contains("dev-id");
          if (is_kernel(event) && !known(first_gpu_)) first_gpu_ = gpu_of(event);
        });
    arrows_.sort();
    for_each_json_event(
        trace_.path(), [&](double fraction) { progress("reading", (1 + fraction) / 2); },
        [&](const JsonEvent& event) { add(event); })
        .count_in(trace_);
  }

 private:
  static int64_t gpu_of(const JsonEvent& event) { return value_or(event.argument("dev-id"), event.argument("gpu-id")); }

  // Such as "CopyHostToDevice". A kernel's own name may have these words further on.
  static bool is_transfer(std::string_view name) {
    return name.starts_with("Copy") || name.starts_with("Fill") || name.starts_with("hcMemcpy") ||
           name.starts_with("async-copy");
  }
  static bool is_kernel(const JsonEvent& event) { return known(gpu_of(event)) && !is_transfer(event.name); }

  void add(const JsonEvent& event) {
    if (event.phase != "X" || event.name == "<barrier packet>" || event.name == "Marker" ||
        event.name == "hsa_dispatch")
      return;
    const ForeignTrace::Times times{event.argument("BeginNs"), event.argument("EndNs")};
    if (event.arguments.contains("args")) return add_call(event, times);
    if (known(gpu_of(event)) || event.name.starts_with("async-copy")) {
      if (event.arguments.contains("dev-id") == has_hip_work_) add_work(event, times);
      return;
    }
    trace_.add_annotation(trace_.thread(event.number("tid")), times, SliceKind::range, event.name, "roctx");
  }

  void add_call(const JsonEvent& event, ForeignTrace::Times times) {
    const Id thread = trace_.thread(event.number("tid"));
    if (!event.name.starts_with("hip"))
      return trace_.add_slice(thread, times, trace_.label(SliceKind::generic, event.name, "hsa"));
    const CallRole role = role_of_call(event.name);
    const bool starts_work = role == CallRole::launch || role == CallRole::graph_launch || role == CallRole::copy;
    const int64_t arrow = starts_work ? arrows_.take_start(event) : kUnknown;
    trace_.add_call(thread, times, event.name, "hip_runtime", role, arrow);
  }

  void add_work(const JsonEvent& event, ForeignTrace::Times times) {
    const Config config =
        is_kernel(event)
            ? trace_.kernel(without_descriptor_ending(event.name), {})
            : trace_.transfer(event.name.starts_with("Fill") ? WorkKind::memset : WorkKind::memcpy, event.name);
    const int64_t stream = value_or(event.argument("stream-id"), value_or(event.argument("queue-id"), 0));
    // HSA's copies name no device.
    trace_.add_work(trace_.stream(value_or(gpu_of(event), value_or(first_gpu_, 0)), stream), times, config,
                    {.correlation = arrows_.take_end(event)});
  }

  ForeignTrace trace_;
  Arrows arrows_;
  bool has_hip_work_ = false;
  int64_t first_gpu_ = kUnknown;
};

}  // namespace

SourceFormat rocprof_format() {
  return {"rocprof's results.json",
          [](const SourceFile& file) {
            return looks_like_json(file.start) && holds(file.start, "\"traceEvents\"") &&
                   holds(file.start, "\"BeginNs\"") && holds(file.start, "\"EndNs\"");
          },
          [](const SourceFile& file, Ingest& ingest, const InputPlace& place, const ImportProgress& progress) {
            RocprofSource(file.path, ingest, place).read(progress);
          }};
}

}  // namespace ridgeline
