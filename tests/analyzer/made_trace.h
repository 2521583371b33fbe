// Builds a trace from events given in code, through the real ingest.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>

#include "analyzer/ingest/ingest.h"
#include "analyzer/reports/registry.h"

namespace ridgeline {

using SqlRows = std::vector<std::vector<int64_t>>;

class MadeTrace {
 public:
  explicit MadeTrace(const IngestOptions& options = {})
      : file_(fs::path(testing::TempDir()) / ("made-" + std::to_string(++made_))),
        ingest_(std::make_unique<Ingest>(file_.path(), options)) {
    enter_process(1);
  }

  // Later events are its.
  void enter_process(int64_t pid) { process_ = writer().process({.source = writer().source({"host"}), .pid = pid}); }

  Ingest& ingest() { return *ingest_; }
  [[nodiscard]] const fs::path& path() const { return file_.path(); }

  // An unknown end makes it a begin, closed by `end` with the same correlation.
  void slice(SliceKind kind, const std::string& name, int64_t start, int64_t end, int64_t tid = 1,
             int64_t correlation = 0) {
    add_slice({kind, CallRole::other, writer().text(name)}, tid, start, {.end = end, .correlation = correlation});
  }

  void backward(int64_t start, int64_t end) {
    add_slice({.kind = SliceKind::op, .name = writer().text("MmBackward0"), .pass = Pass::backward}, 1, start,
              {.end = end});
  }

  void end(int64_t time, int64_t correlation = 0) {
    ingest_->add({.start = time, .track = thread(1), .payload = EndEvent{correlation}});
  }

  void launch(int64_t correlation, int64_t start, int64_t end, CallRole role = CallRole::launch, int64_t tid = 1) {
    add_slice({SliceKind::call, role, writer().text("launch")}, tid, start,
              {.end = end, .correlation = correlation, .flags = kMayStartWork | kMustStartWork});
  }

  void kernel(const std::string& name, int64_t correlation, int64_t start, int64_t end, int64_t stream = 7,
              int64_t ordinal = 0) {
    add_kernel(name, start, {.end = end, .correlation = correlation}, stream, ordinal);
  }

  // One node of a graph that was captured inside the range "block" and the operator `op`.
  void replayed(const std::string& op, bool is_first_of_call, int64_t start, WorkEvent work, int64_t stream) {
    const Id block = writer().label({.kind = SliceKind::range, .name = writer().text("block")});
    const Id label = writer().label({.kind = SliceKind::op, .name = writer().text(op)});
    work.captured_path = writer().captured_level({.caller = writer().captured_level({.label = block}),
                                                  .label = label,
                                                  .is_first_node = is_first_of_call,
                                                  .operator_label = label,
                                                  .is_first_own_work = is_first_of_call});
    add_kernel("node", start, work, stream, 0);
  }

  void sample(const char* track, int64_t time, double value) {
    const Id device = writer().device({.source = 0, .ordinal = 0, .identity = "0"});
    ingest_->add({.start = time,
                  .track = writer().track({TrackKind::counter, process_, device, 0, kUnknown, track}),
                  .payload = CounterEvent{value}});
  }

  // A sample of the process's first thread, in a function at line 7 of data.py. Without one, it waits for others.
  void host_sample(const std::string& function, int64_t start, int64_t end) {
    const bool waits = function.empty();
    const Label label{
        .kind = SliceKind::sample,
        .role = waits ? CallRole::wait : CallRole::other,
        .name = writer().text(waits ? "poll" : function),
        .category = writer().text(waits ? "blocked" : "running"),
        .site = waits ? kUnknown : writer().site({"data.py", 7, "", "data.py(7): " + function + ";train.py(2): main"})};
    SliceEvent slice{.end = end};
    slice.set_label(writer().label(label), label);
    const int64_t pid = writer().header().processes[process_].pid;
    ingest_->add({.start = start,
                  .track = writer().track({.kind = TrackKind::samples, .process = process_, .number = pid}),
                  .payload = slice});
  }

  // The first call finishes the trace.
  const Trace& trace() {
    if (ingest_ != nullptr) {
      ingest_->finish();
      ingest_ = nullptr;
      trace_ = std::make_unique<Trace>(path());
    }
    return *trace_;
  }

 private:
  TraceWriter& writer() { return ingest_->writer(); }

  Id thread(int64_t tid) { return writer().track({.kind = TrackKind::thread, .process = process_, .number = tid}); }

  void add_kernel(const std::string& name, int64_t start, WorkEvent work, int64_t stream, int64_t ordinal) {
    work.config = writer().config({.name = writer().text(name)});
    const Id device = writer().device({.source = 0, .ordinal = ordinal, .identity = std::to_string(ordinal)});
    ingest_->add({.start = start,
                  .track = writer().track({TrackKind::stream, process_, device, ordinal, stream}),
                  .payload = work});
  }

  void add_slice(const Label& label, int64_t tid, int64_t start, SliceEvent slice) {
    slice.set_label(writer().label(label), label);
    ingest_->add({.start = start, .track = thread(tid), .payload = slice});
  }

  static inline int made_ = 0;
  StagedFile file_;
  std::unique_ptr<Ingest> ingest_;
  std::unique_ptr<Trace> trace_;
  Id process_ = kUnknown;
};

inline SqlRows query(const Trace& trace, const std::string& columns, const std::string& rest) {
  const auto count = static_cast<int>(std::count(columns.begin(), columns.end(), ',')) + 1;
  SqlRows rows;
  Statement select(trace.database(), "SELECT " + columns + " FROM " + rest);
  while (select.step()) {
    rows.emplace_back();
    for (int column = 0; column < count; ++column) rows.back().push_back(select.integer(column));
  }
  return rows;
}

inline Report report_on(const Trace& trace, const char* name, const ReportArguments& arguments = {},
                        TimeRange time = {}) {
  return run_report(report_named(name), {.traces = {{.open = &trace, .time = time}}, .arguments = arguments});
}

inline const Value& cell(const Table& table, const char* key, size_t row = 0) {
  return table.rows.at(row).at(table.find(key).value());
}
inline int64_t integer(const Table& table, const char* key, size_t row = 0) {
  return std::get<int64_t>(cell(table, key, row));
}

}  // namespace ridgeline
