#include "analyzer/sources/nsys/nsys_waits.h"

#include "analyzer/sources/common/foreign_table.h"

namespace ridgeline {

NsysWaits::NsysWaits(const Database& database) {
  using EventUse = std::array<int64_t, 4>;  // the process, the event, the call and the stream
  const std::vector<std::string> columns{"globalPid", "eventId", "correlationId", "streamId"};
  const auto use_in = [](const Statement& row) {
    return EventUse{row.integer(0), row.integer(1), row.integer(2), row.integer(3)};
  };
  std::vector<EventUse> records;
  for_each_row(database, "CUPTI_ACTIVITY_KIND_CUDA_EVENT", columns,
               [&](const Statement& row) { records.push_back(use_in(row)); });
  if (records.empty()) return;
  std::ranges::sort(records);
  // The codes of syncType differ between releases, so the call's name must tell that it is a stream's wait.
  for_each_row(database, "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", columns, [&](const Statement& row) {
    const auto [process, event, call, stream] = use_in(row);
    const auto next = std::ranges::upper_bound(records, use_in(row));
    if (next == records.begin()) return;
    const auto [its_process, its_event, its_call, its_stream] = next[-1];
    if (its_process == process && its_event == event && its_stream != stream && known(its_call))
      by_call_.push_back({{process, call}, {stream, its_stream, its_call}});
  });
  std::ranges::sort(by_call_, {}, [](const auto& entry) { return entry.first; });
}

std::optional<AwaitedStream> NsysWaits::of_call(int64_t global_pid, int64_t correlation) const {
  const std::pair call(global_pid, correlation);
  const auto found = std::ranges::lower_bound(by_call_, call, {}, [](const auto& entry) { return entry.first; });
  return found != by_call_.end() && found->first == call ? std::optional(found->second) : std::nullopt;
}

}  // namespace ridgeline
