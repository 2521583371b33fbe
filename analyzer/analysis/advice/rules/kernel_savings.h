// What the rules about faster kernels share.
#pragma once

#include "analyzer/analysis/advice/step_evidence.h"

namespace ridgeline {

// Gathers stretches of consecutive calls, each with the share of its time that a fix would leave.
class KernelSavings {
 public:
  explicit KernelSavings(const StepEvidence& step) : step_(step) {}

  // `like` has the facts and the phrases of this case. Cases whose facts agree to three digits count as one.
  void add(std::span<const GpuCall> calls, double share, const Finding& like);
  // The same, for calls that become one kernel, so that the host launches only that.
  void add_fused(std::span<const GpuCall> calls, double share, const Finding& like);
  // What the same fix gains in a call that is no case of the finding.
  void add_side_effect(const GpuCall& call, double share);
  // It describes the case that saves most.
  [[nodiscard]] Finding finding() const;
  // The same, where each case needs a fix of its own, so that only that one counts.
  [[nodiscard]] Finding finding_of_best() &&;

 private:
  struct Group {
    Finding like;
    int64_t count = 0;
    double saved_ns = 0;
    std::vector<const WorkRow*> work;
  };

  const StepEvidence& step_;
  std::map<std::pair<std::string_view, Facts>, Group> groups_;
  StepEvidence::Shares shares_;
  std::set<const WorkRow*> not_launched_;
};

// Whether it is the call of an operator that has a cost model.
bool is_modelled(const GpuCall& call);
// One call's part of a row's amount.
double per_call(const RooflineRow& row, std::optional<double> amount);
// At least 1.
int64_t gpu_ns_of(std::span<const GpuCall> calls);
Chain chain_of(std::span<const GpuCall> calls);
// The time of a well-tuned kernel, which reaches this share of the peak. Nothing if the device lacks a roof.
std::optional<double> tuned_ns(const RooflineRow& row, double flops, double bytes, NumberType type, double reach);

}  // namespace ridgeline
