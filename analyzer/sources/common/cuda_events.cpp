#include "analyzer/sources/common/cuda_events.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/model/frameworks/registry.h"
#include "analyzer/sources/common/names.h"
#include "analyzer/sources/common/operator_marker.h"
#include "schemas/cuda_calls.h"

namespace ridgeline {

Config transfer_config(TraceWriter& writer, WorkKind kind, Direction direction, MemoryKind memory) {
  return {kind, writer.text(transfer_name(kind, direction, memory)), direction, memory};
}

void flag_cuda_call(Ingest& ingest, Event& call, std::string_view name) {
  const auto says = [&](std::string_view word) { return name.find(word) != std::string_view::npos; };
  SliceEvent& slice = *call.as<SliceEvent>();
  const CallRole role = slice.role;
  // A release of CUDA that is newer than its profiler has launches without a name. Programs make millions of the
  // calls listed here, so those are not kept waiting for work.
  constexpr auto kWordsOfQueries = std::to_array<std::string_view>(
      {"Get", "SetDevice", "SetAttribute", "Query", "Event", "Capturing", "Peek", "Occupancy", "Configuration"});
  if (starts_work(role) || (role == CallRole::other && std::ranges::none_of(kWordsOfQueries, says)))
    slice.flags |= kMayStartWork;
  // A copy may be of no bytes, or within the host.
  if ((role == CallRole::launch || role == CallRole::graph_launch) && (slice.flags & kFailed) == 0 && !says("HostFunc"))
    slice.flags |= kMustStartWork;
  if (role == CallRole::other) ingest.captures().note_call(call, name);
}
Label describe_cuda_call(TraceWriter& writer, Event& event, std::string_view name, std::string_view category,
                         int64_t status) {
  name = without_version_suffixes(name);
  const std::optional<CallRole> role = role_of_cuda_call(name);

  if (status != 0) {
    // A query, which has no role, answers through its status.
    if (role) event.as<SliceEvent>()->flags |= kFailed;
    event.arguments = writer.arguments(fmt::format(R"({{"error":{}}})", status));
  }
  return {SliceKind::call, role.value_or(CallRole::other), writer.text(name), writer.text(category)};
}

Label describe_nvtx(TraceWriter& writer, Event& event, SliceKind kind, std::string_view text) {
  const std::optional<OperatorMarker> marker = kind == SliceKind::range ? parse_operator_marker(text) : std::nullopt;
  if (!marker) return {.kind = kind, .name = writer.text(text), .category = writer.text("nvtx")};
  event.arguments = writer.arguments(marker->arguments);
  event.as<SliceEvent>()->numbers = marker->numbers;
  return {.kind = marker->kind,
          .name = writer.text(marker->name),
          .category = writer.text(marker->category),
          .tensors = writer.arguments(marker->tensors),
          .pass = pass_opened_by(marker->name)};
}

void describe_stream_wait(TraceWriter& writer, Event& event, const AwaitedStream& awaited) {
  SliceEvent& slice = *event.as<SliceEvent>();
  slice.numbers[kEventIndex] = awaited.correlation;
  slice.numbers[kSecondId] = slice.correlation;
  event.arguments = writer.arguments(fmt::format(R"({{"stream":{},"{}":{},"{}":{},"correlation":{}}})",
                                                 awaited.waiting_stream, kAwaitedStreamKey, awaited.stream,
                                                 kAwaitedCallKey, hole_for(kEventIndex), hole_for(kSecondId)));
}

}  // namespace ridgeline
