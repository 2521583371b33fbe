// One step as a rule sees it: its calls, and a replay of it that tells what a change would save.
#pragma once

#include "analyzer/analysis/advice/finding.h"
#include "analyzer/analysis/replay/replay.h"
#include "analyzer/analysis/steps/analysed_excerpt.h"
#include "analyzer/analysis/steps/calls.h"
#include "analyzer/model/kernels/decoded_names.h"
#include "analyzer/model/operators/tensor.h"

namespace ridgeline {

struct StepEvidence {
  StepEvidence(const Trace& of, const Roofline& bounds, KernelNames& kernel_names, Operators& decoded, const Step& one,
               const AnalysedExcerpt& around, bool repeats);

  const Trace& trace;
  const Roofline& roofline;
  KernelNames& names;
  Operators& operators;
  const Step& step;
  const AnalysedExcerpt& events;
  std::vector<GpuCall> calls;
  Replay replay;       // without the recording
  double replayed_ns;  // with it
  double step_ns = 0;
  const Framework* framework = nullptr;  // of its operators, if it has any

  [[nodiscard]] const Device& device() const { return trace.header().devices.at(step.device); }
  [[nodiscard]] std::span<const SliceRow> slices() const { return events.excerpt.slices_starting_in(step.host); }
  // The idle time that the host causes, without the recording's part.
  [[nodiscard]] int64_t idle_by_host() const {
    return step.ledger[Account::idle] - step.ledger[IdleCause::device_gap] - step.recording_ns;
  }

  // What changing the segments would save, up to `most_ns`.
  [[nodiscard]] double saving(const std::function<void(Replay::Segment&)>& change, int64_t most_ns) const;
  [[nodiscard]] double saving(const std::function<void(Replay::Segment&)>& change) const {
    return saving(change, kForever);
  }
  // The same, if each of these pieces of work took that share of its time, and some needed no launch of their own.
  using Shares = std::map<const WorkRow*, double>;
  [[nodiscard]] double saving(const Shares& shares, const std::set<const WorkRow*>& not_launched = {}) const;
  // The same, if the host's time were less: that of the segments and of the feeders at these positions.
  struct HostTime {
    std::map<size_t, double> by_segment;
    std::map<size_t, double> by_feeder;
  };
  [[nodiscard]] double saving(const HostTime& less) const;
  [[nodiscard]] bool is_opencl() const { return device().api == "OpenCL"; }
  // The inputs of the innermost operator around this work.
  [[nodiscard]] std::vector<Tensor> tensors_of(const WorkRow& work) const;
  // Points a finding at events like these.
  void point_at(const WorkRow& work, Finding& finding) const;
  // The same, and blames the event's line for its time.
  void cite(const WorkRow& work, Finding& finding) const;
  void cite(const SliceRow& slice, Finding& finding) const;
  // The slice's own line, or else that of the innermost slice around it which has one.
  [[nodiscard]] Site line_of(const SliceRow& slice) const;
  // Counts each call under the outermost operator around it, or else its own name, and its line.
  [[nodiscard]] Tally callers_of(const std::set<const SliceRow*>& api_calls) const;
};

}  // namespace ridgeline
