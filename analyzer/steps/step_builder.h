// Finds and stores the steps of every process of a trace, while the trace is being written.
#pragma once

#include <memory>

#include "analyzer/steps/process_steps.h"

namespace ridgeline {

class StepBuilder {
 public:
  // `database` gives the trace's own, ready for use.
  StepBuilder(const Header& header, std::function<const Database&()> database, size_t events_per_window)
      : header_(header), database_(std::move(database)), events_per_window_(events_per_window) {}

  template <class Row>
  void add(const Row& row) {
    const Id process = header_.track_of(row.lane).process;
    ProcessStepBuilder* builder = builder_of(process);
    if (builder == nullptr) return;
    builder->add(row);
    held_work_ += std::is_same_v<Row, WorkRow> ? 1 : 0;
    if (++held_events_ > kWindowsHeld * events_per_window_ || builder->is_full()) make_room(*builder);
  }
  void end_slice(Id process, Id slice, int64_t time_ns);

  // The most that the events at hand could add to the file.
  [[nodiscard]] int64_t awaited_bytes() const;
  // Call once every row is in the database.
  void finish();

 private:
  static constexpr size_t kWindowsHeld = 10;

  struct ProcessState {
    std::unique_ptr<ProcessStepBuilder> builder;
    bool is_put_off = false;  // for lack of memory, so its events are read back at the end
  };

  ProcessStepBuilder* builder_of(Id process);
  void make_room(ProcessStepBuilder& grown);

  const Header& header_;
  std::function<const Database&()> database_;
  size_t events_per_window_;
  std::vector<ProcessState> processes_;
  size_t held_events_ = 0;
  size_t held_work_ = 0;
};

}  // namespace ridgeline
