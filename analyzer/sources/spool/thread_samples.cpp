#include "analyzer/sources/spool/thread_samples.h"

#include <fmt/format.h>

#include "analyzer/base/text.h"

namespace ridgeline {
namespace {

Label label_of_sample(TraceWriter& writer, const ThreadSample& sample) {
  const SampledStack& stack = *sample.stack;
  Site site;
  for (const SourceLine& frame : stack.own_frames) {
    site.stack += site.stack.empty() ? "" : ";";
    site.stack +=
        frame.file.empty() ? frame.function : fmt::format("{}({}): {}", frame.file, frame.line, frame.function);
  }
  if (!stack.own_frames.empty())
    std::tie(site.file, site.line) = std::tie(stack.own_frames[0].file, stack.own_frames[0].line);
  const char* state = kThreadStateNames.at(static_cast<size_t>(sample.state));
  const std::string name = !stack.own_frames.empty() ? stack.own_frames[0].function
                           : !stack.leaf.empty()     ? stack.leaf
                                                     : state;
  return {.kind = SliceKind::sample,
          .role = sample.waits_for_others ? CallRole::wait : CallRole::other,
          .name = writer.text(name),
          .category = writer.text(state),
          .domain = writer.text(stack.leaf),
          .site = writer.site(site)};
}

}  // namespace

void store_samples(Ingest& ingest, SamplesByPid& all, int64_t origin_ns, int64_t end_ns) {
  TraceWriter& writer = ingest.writer();
  // A program that another has replaced had the same pid.
  for (Id process = std::ssize(writer.header().processes); process-- > 0;) {
    const auto taken = all.extract(writer.header().processes[process].pid);
    if (taken.empty() || ingest.shortage()) continue;
    const auto track_of = [&](int64_t tid) {
      return writer.track({.kind = TrackKind::samples, .process = process, .number = tid});
    };
    if (const std::string& limit = taken.mapped().limit; !limit.empty()) {
      const Id first = track_of(taken.key());
      writer.header().tracks[first].name = limit;
    }
    for (const auto& [tid, name] : taken.mapped().thread_names) {
      const Id thread = writer.track({.kind = TrackKind::thread, .process = process, .number = tid});
      if (std::string& own = writer.header().tracks[thread].name; own.empty()) own = name;
    }
    for (const ThreadSample& sample : taken.mapped().samples) {
      if (sample.time.from >= end_ns) continue;
      const Id track = track_of(sample.tid);
      const Label label = label_of_sample(writer, sample);
      SliceEvent slice{.end = std::min(sample.time.to, end_ns) - origin_ns};
      slice.set_label(writer.label(label), label);
      slice.numbers[kGilHolder] = sample.gil_holder;
      const Id arguments = known(sample.gil_holder)
                               ? writer.arguments(fmt::format(R"({{"gil_holder":{}}})", hole_for(kGilHolder)))
                               : kUnknown;
      ingest.add({.start = sample.time.from - origin_ns, .track = track, .arguments = arguments, .payload = slice});
    }
  }
}

}  // namespace ridgeline
