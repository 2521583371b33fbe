// GPU work gathered by what owns it, with its FLOPs, its bytes and its bound.
#pragma once

#include "analyzer/analysis/inspection/inspected_kernel.h"
#include "analyzer/analysis/roofline/bounds.h"
#include "analyzer/model/declared/declarations.h"
#include "analyzer/model/operators/operator.h"
#include "analyzer/query/members.h"
#include "analyzer/query/selection.h"
#include "analyzer/store/keys.h"

namespace ridgeline {

enum class Basis { measured, modelled, declared, footprint, unknown };
inline constexpr std::array kBasisNames{"measured", "modelled", "declared", "footprint", "unknown"};

// How well the samples of --counters, or the counts of --inspect, tell what a row did.
enum class Sampling {
  no_counters,
  measured,
  too_short,
  overlapped,
  not_sampled,
  in_graph,
  too_few_launches,
  launches_differ,
  not_inspected
};
inline constexpr std::array<const char*, 9> kSamplingNames{
    nullptr,    "measured",         "too_short",       "overlapped",   "not_sampled",
    "in_graph", "too_few_launches", "launches_differ", "not_inspected"};

// The amounts are known only if it was measured.
struct Measurement {
  Sampling status = Sampling::no_counters;
  std::optional<double> bytes;
  std::optional<double> flops;
  std::optional<double> tensor_share;
};

struct RooflineRow {
  enum class Kind { op, kernel, collective, autotuning };

  struct Kernel {
    Config config;
    int64_t calls = 0;
    int64_t gpu_ns = 0;
    size_t identity = 0;  // the same for equal configurations, whatever their ids
    Sampling inspection = Sampling::no_counters;
    std::shared_ptr<const InspectedKernel> inspected;

    // Null if it has none.
    [[nodiscard]] const Diagnosis* diagnosis() const {
      return inspected != nullptr && inspected->diagnosis ? &*inspected->diagnosis : nullptr;
    }
  };

  Kind kind = Kind::op;
  std::string name;
  std::string short_name;
  InputShapes inputs;
  std::optional<double> message_bytes;  // of one call of a collective
  Id device = kUnknown;                 // the first of its model
  Basis basis = Basis::unknown;
  Performance performance;
  int64_t kernel_ns = 0;        // its GPU time without memsets and copies
  int64_t waiting_ns = 0;       // of kernels that started early; no other time here includes it
  std::vector<Kernel> kernels;  // longest first
  std::optional<double> bus_bytes;
  Measurement measurement;
  Verdict verdict;
  std::shared_ptr<const Roofs> roofs;
  std::string problem;           // why its declared work has no value
  bool lacks_arguments = false;  // which may be that reason
  Id longest_path = 0;
  int64_t longest_path_ns = -1;
  size_t last_work = SIZE_MAX;  // in Roofline::work

  [[nodiscard]] std::optional<double> efficiency() const;
  [[nodiscard]] std::optional<double> excess_ns() const;
  [[nodiscard]] std::optional<double> per_second(std::optional<double> amount) const;
  // Nothing for a footprint that is plainly more than it touches.
  [[nodiscard]] std::optional<double> bandwidth() const;
  [[nodiscard]] std::optional<double> intensity() const;
  // The roof that takes longer; nothing if its least time is unknown.
  [[nodiscard]] std::optional<Roof> bounding_roof() const;
  // The most local memory that a thread of its kernels has; kUnknown if the trace does not say.
  [[nodiscard]] int64_t local_bytes() const;
  // Not where counts show that its local memory is harmless.
  [[nodiscard]] bool may_spill() const;
  // The kernel whose diagnosis saves most; null unless that is a real part of the row's time.
  [[nodiscard]] const Kernel* kernel_at_fault() const;
};

// Kernel time. Only `autotuning_ns` and `waiting_ns` have any from autotuning.
struct RooflineTotals {
  TimeByBound by_bound{};
  std::array<int64_t, kBasisNames.size()> by_basis{};  // of `covered_ns`
  int64_t unbounded_footprint_ns = 0;
  int64_t half_known_ns = 0;  // without a bound, and with only FLOPs or only bytes
  int64_t roofless_ns = 0;    // without a bound, although both are known
  int64_t kernel_ns = 0;
  int64_t computing_ns = 0;  // without communication
  int64_t covered_ns = 0;    // the part of that whose work is known well enough for a bound
  int64_t autotuning_ns = 0;
  int64_t waiting_ns = 0;
  std::set<std::pair<Id, NumberType>> types_used;  // by device

  void add(const RooflineRow& row);
};

struct Roofline {
  struct GatheredWork {
    PathKey key;
    size_t row;
    size_t previous;              // of the same row; SIZE_MAX for its first
    std::optional<double> flops;  // of the calls that it stands for
  };

  // By time above the bound, or by all of their time if that is unknown. Autotuning is among them.
  std::vector<RooflineRow> rows;
  RooflineTotals totals;
  std::map<Id, Roofs> roofs;       // by device
  Declarations unused;             // those that name no kernel that needs them
  std::vector<GatheredWork> work;  // in the order of path_order

  // Null for a slice, and for work that leaves the device.
  [[nodiscard]] const RooflineRow* row_of(const Subject& subject) const;
  [[nodiscard]] std::shared_ptr<const Members> members_of(const RooflineRow& row) const;
};

// `declared` goes before what the trace holds.
Roofline roofline_of(const Selection& selection, const Declarations& declared = {});

}  // namespace ridgeline
