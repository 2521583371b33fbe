// What the GPU does in a usual step, by operator and by bound.
#pragma once

#include "analyzer/analysis/roofline/roofline.h"
#include "analyzer/analysis/steps/steps.h"

namespace ridgeline {

// Its figures are totals over `steps`.
struct StepWork {
  struct Operator {
    std::string name;
    double calls = 0;
    int64_t gpu_ns = 0;
    TimeByBound ns_by_bound{};
    // Each is unknown if it is for any call.
    std::optional<double> flops = 0;
    std::optional<double> bytes = 0;
    std::optional<double> least_ns = 0;
    int64_t arithmetic_ns = 0;  // in calls whose FLOPs take longer than their bytes
    const RooflineRow* longest = nullptr;
    std::map<Id, int64_t> ns_by_label;

    [[nodiscard]] Site costliest_line(const Trace& trace) const;
  };

  struct Copies {
    int64_t bytes = 0;
    int64_t ns = 0;
  };

  double steps = 0;
  std::vector<Operator> operators;  // longest first
  TimeByBound compute_by_bound{};
  std::map<std::pair<Direction, MemoryKind>, Copies> copies;

  [[nodiscard]] double mean(int64_t total) const { return static_cast<double>(total) / steps; }
};

// Of the main steps, which there must be.
StepWork work_of_steps(const ProcessSteps& run, const Roofline& roofline);

}  // namespace ridgeline
