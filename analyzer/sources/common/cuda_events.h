// CUDA calls, transfers and NVTX ranges as other profilers' files describe them.
#pragma once

#include "analyzer/ingest/event.h"
#include "analyzer/ingest/ingest.h"
#include "analyzer/store/trace_writer.h"

namespace ridgeline {

Config transfer_config(TraceWriter& writer, WorkKind kind, Direction direction, MemoryKind memory);

// Says whether GPU work may belong to the call, and whether some must. The event is a slice that has its track and its
// label.
void flag_cuda_call(Ingest& ingest, Event& call, std::string_view name);

// Both set a slice's arguments and whether it failed, and return its label.
Label describe_cuda_call(TraceWriter& writer, Event& event, std::string_view name, std::string_view category,
                         int64_t status);
// `kind` is a range or a mark. A range that spells out an operator becomes that operator.
Label describe_nvtx(TraceWriter& writer, Event& event, SliceKind kind, std::string_view text);

struct AwaitedStream {
  int64_t waiting_stream;
  int64_t stream;
  int64_t correlation;  // of the call that recorded the event
};
// Sets the arguments of a slice that makes one stream wait for another.
void describe_stream_wait(TraceWriter& writer, Event& event, const AwaitedStream& awaited);

}  // namespace ridgeline
