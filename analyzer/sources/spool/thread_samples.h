// Samples of the host's threads, which prof-run takes itself and so need no spool.
#pragma once

#include <memory>

#include "analyzer/ingest/ingest.h"
#include "analyzer/sources/spool/native_lines.h"

namespace ridgeline {

struct SampledStack {
  std::vector<SourceLine> own_frames;  // the user's, from the innermost
  std::string leaf;

  bool operator==(const SampledStack&) const = default;
};

// The time in which a thread's stack and state stayed the same.
struct ThreadSample {
  int64_t tid = 0;
  TimeRange time;  // on the spool's clock
  ThreadState state = ThreadState::running;
  bool waits_for_others = false;
  int64_t gil_holder = kUnknown;  // while it waits for the GIL
  std::shared_ptr<const SampledStack> stack;
};

struct ProcessSamples {
  std::vector<ThreadSample> samples;            // each thread's are in order
  std::string limit;                            // what the system forbade, in words
  std::map<int64_t, std::string> thread_names;  // as the system has them
  int64_t last_seen_ns = 0;
};
using SamplesByPid = std::map<int64_t, ProcessSamples>;

// Takes those of the processes that the trace has, up to a time. The others may yet record something.
void store_samples(Ingest& ingest, SamplesByPid& all, int64_t origin_ns, int64_t end_ns);

}  // namespace ridgeline
