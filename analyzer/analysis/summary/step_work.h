// What the GPU does in a usual step, by operator and by bound.
#pragma once

#include "analyzer/analysis/operators/grouping.h"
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
    std::map<Id, int64_t> ns_by_path;

    // By the part of each site that the grouping goes by.
    [[nodiscard]] TimeBySite ns_by_site(const Trace& trace, OperatorGrouping grouping) const;
  };

  struct Copies {
    int64_t bytes = 0;
    int64_t ns = 0;
  };

  // Products, convolutions and attention, without those that are known to repeat the forward pass.
  struct Products {
    double flops = 0;
    std::optional<double> ns_at_peak = 0;
    int64_t gpu_ns = 0;
    int64_t unknown_ns = 0;  // of the work that may hide more of them
  };

  // The least bytes that operators must move.
  struct Traffic {
    double ns_at_peak = 0;
    int64_t unknown_ns = 0;  // of the work whose bytes are unknown
  };

  double steps = 0;
  Products products;
  Traffic traffic;
  std::vector<Operator> operators;  // longest first
  TimeByBound compute_by_bound{};
  std::map<std::pair<Direction, MemoryKind>, Copies> copies;

  [[nodiscard]] double mean(int64_t total) const { return static_cast<double>(total) / steps; }
};

StepWork work_of_steps(const ProcessSteps& run, const StepGroup& group, const Roofline& roofline);

// Model FLOPs utilisation, and the same for the bandwidth of memory.
struct Utilisation {
  double flops_per_step = 0;
  std::optional<double> share;  // nothing without a peak
  bool is_lower_bound = false;
  bool is_telling = false;  // products are a real part of the step
  std::optional<double> bandwidth_share;
  bool is_bandwidth_lower_bound = false;
};
// Nothing if the steps have no products.
std::optional<Utilisation> utilisation_of(const StepGroup& group, const StepWork& work);

// For the longest group of each phase that has products. `main` is the work of the main group, if that is known
// already.
using Utilisations = std::map<const StepGroup*, Utilisation>;
Utilisations utilisations_of(const ProcessSteps& run, const Roofline& roofline, const StepWork* main = nullptr);

}  // namespace ridgeline
