// What the rules share. Each looks at one step.
#pragma once

#include "analyzer/advice/advice.h"
#include "analyzer/advice/replay.h"
#include "analyzer/reports/roofline/owners.h"
#include "analyzer/steps/calls.h"

namespace ridgeline::rules {

struct Case {
  Case(const Trace& of, const Roofline& bounds, KernelNames& decoded, const Step& one, StepSource source);

  const Trace& trace;
  const Roofline& roofline;
  KernelNames& names;
  const Step& step;
  const Scene& scene;
  std::vector<GpuCall> calls;
  Replay replay;
  double step_ns;  // without the recording

  [[nodiscard]] const Device& device() const { return trace.header().devices.at(step.device); }
  // What changing the beats would save, up to `most_ns`.
  [[nodiscard]] double saving(const std::function<void(Replay::Beat&)>& change, int64_t most_ns) const;
  // The same, if each of these pieces of work took that share of its time.
  using Shares = std::map<const WorkRow*, double>;
  [[nodiscard]] double saving(const Shares& shares) const;
  // The inputs of the innermost operator around this work.
  [[nodiscard]] std::vector<Tensor> tensors_of(const WorkRow& work) const;
  // Points a finding at events like these.
  void point_at(const WorkRow& work, Finding& finding) const;
  // The same, and blames the event's line for its time.
  void cite(const WorkRow& work, Finding& finding) const;
  void cite(const SliceRow& slice, Finding& finding) const;
  // Its own, or else that of the innermost slice around it which has one.
  [[nodiscard]] Site line_of(const SliceRow& slice) const;
};

// "aten::item (3), aten::to": the commonest few.
std::string tally(const std::map<std::string, int64_t>& counts);
std::string duration(double ns);
inline std::string duration(int64_t ns) { return duration(static_cast<double>(ns)); }

// A finding with no saving is none. Each is named after its rule.
Finding data_loading(const Case& step);
Finding launch_overhead(const Case& step);
Finding synchronization(const Case& step);
Finding allocation(const Case& step);
Finding pageable_copy(const Case& step);
Finding repeated_copy(const Case& step);
Finding exposed_communication(const Case& step);
Finding fusion(const Case& step);
Finding attention(const Case& step);
Finding tensor_cores(const Case& step);
Finding underfilled(const Case& step);

}  // namespace ridgeline::rules
