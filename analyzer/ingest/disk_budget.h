// How much more a recording's file may take: under --max-size, and on its disk.
#pragma once

#include <optional>

#include "analyzer/store/reservation.h"
#include "analyzer/store/trace_writer.h"

namespace ridgeline {

class DiskBudget {
 public:
  // Throws if the disk has no room even for an empty trace. `writer` has committed once.
  DiskBudget(TraceWriter& writer, const fs::path& path, int64_t size_limit_bytes);

  // Call for each event that may add to the file. `awaited_bytes` are yet to be written for earlier ones.
  void count_event(int64_t awaited_bytes) {
    if (--events_until_check_ <= 0) check(awaited_bytes);
  }

  // Why the file takes only what completes the events that it has.
  [[nodiscard]] std::optional<Anomaly> shortage() const { return shortage_; }
  // It takes not even that.
  [[nodiscard]] bool is_exhausted() const { return left_bytes_ <= 0; }

 private:
  void check(int64_t awaited_bytes);

  TraceWriter& writer_;
  int64_t size_limit_bytes_;
  Reservation file_;
  Reservation journal_;
  int64_t left_bytes_ = kForever;
  int64_t events_until_check_ = 0;
  std::optional<Anomaly> shortage_;
};

}  // namespace ridgeline
