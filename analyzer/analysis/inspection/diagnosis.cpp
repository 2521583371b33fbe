#include "analyzer/analysis/inspection/diagnosis.h"

#include "analyzer/analysis/inspection/counted_work.h"

namespace ridgeline {
namespace {

using inspected::Count;
using Form = Diagnosis::Form;

// A well-tuned kernel reaches this share of a roof, and a unit that is this busy sets the pace.
constexpr double kReachOfTunedKernel = 0.85, kBusiestUnit = 0.8;
constexpr double kLeastShareOfUnit = 0.3;
constexpr double kLargestShareLeft = 0.7;
constexpr double kShortestKernelNs = 2000;
constexpr double kSchedulersOfSm = 4;

class Diagnoser {
 public:
  Diagnoser(const InspectedKernel& kernel, const Work& work, const Roofs& roofs, const DeviceProperties& device)
      : kernel_(kernel), counts_(kernel.counts), work_(work), roofs_(roofs), device_(device) {}

  [[nodiscard]] std::optional<Diagnosis> best() const {
    using Test = std::optional<Diagnosis> (Diagnoser::*)() const;
    // The last two also follow from the others, so they count only alone.
    for (const std::vector<Test>& tests :
         {std::vector<Test>{&Diagnoser::uncoalesced, &Diagnoser::bank_conflicts, &Diagnoser::spills,
                            &Diagnoser::atomics, &Diagnoser::fp64, &Diagnoser::divergence},
          {&Diagnoser::barrier},
          {&Diagnoser::occupancy}}) {
      std::optional<Diagnosis> best;
      for (const Test test : tests) {
        const std::optional<Diagnosis> found = (this->*test)();
        if (found && found->share_left <= (best ? best->share_left : kLargestShareLeft)) best = found;
      }
      if (best) return best;
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] double per_cycle(double amount) const { return amount / counts_[Count::active_cycles]; }
  [[nodiscard]] double busy_issuing() const { return per_cycle(counts_[Count::instructions]) / kSchedulersOfSm; }
  static double left_without(double share_of_unit) { return 1 - share_of_unit / kBusiestUnit; }

  // Without samples, it is `otherwise`.
  [[nodiscard]] double stalled_by(std::initializer_list<const char*> reasons, double otherwise) const {
    double share = 0;
    for (const char* reason : reasons) share += kernel_.by_stall.contains(reason) ? kernel_.by_stall.at(reason) : 0;
    return kernel_.by_stall.empty() ? otherwise : share;
  }
  [[nodiscard]] bool waits_for_memory() const {
    constexpr double kLeastShare = 0.4;
    return stalled_by({"long_scoreboard", "lg_throttle", "drain", "mio_throttle"}, 1) >= kLeastShare;
  }

  // No fix gets below the roofs, or below the time that issuing the remaining instructions takes.
  [[nodiscard]] Diagnosis bounded(Diagnosis diagnosis, double instructions_left = 1) const {
    const NumberType type = diagnosis.cause == Cause::fp64 ? NumberType::fp32 : work_.type;
    const double memory_ns = roofs_.memory ? 1e9 * work_.bytes.value_or(0) / roofs_.memory->per_s : 0;
    const double compute_ns = roofs_.peak(type) ? 1e9 * work_.flops.value_or(0) / roofs_.peak(type)->per_s : 0;
    const double least_share =
        std::max({memory_ns / kernel_.usual_ns, compute_ns / kernel_.usual_ns, instructions_left * busy_issuing()});
    diagnosis.share_left =
        std::max({diagnosis.share_left, least_share / kReachOfTunedKernel, kShortestKernelNs / kernel_.usual_ns});
    return diagnosis;
  }

  [[nodiscard]] double global_sectors() const {
    return counts_[Count::load_sectors] + counts_[Count::store_sectors] + counts_.or_zero(Count::async_load_sectors);
  }

  [[nodiscard]] std::optional<Diagnosis> uncoalesced() const {
    constexpr double kLeastWaste = 2, kLeastWastedEachCycle = 0.05;
    struct Accesses {
      double requests, sectors, bytes;
      // A request for one value still takes a sector.
      [[nodiscard]] double needed() const { return std::max(requests, bytes / inspected::kSectorBytes); }
      [[nodiscard]] double wasted() const { return std::max(0.0, sectors - needed()); }
    };
    const Accesses loads{counts_[Count::loads] + counts_.or_zero(Count::async_loads),
                         counts_[Count::load_sectors] + counts_.or_zero(Count::async_load_sectors),
                         counts_[Count::load_bytes] + counts_.or_zero(Count::async_load_bytes)};
    const Accesses stores{counts_[Count::stores], counts_[Count::store_sectors], counts_[Count::store_bytes]};
    const Accesses& worst = stores.wasted() > loads.wasted() ? stores : loads;
    const double wasted = loads.wasted() + stores.wasted();
    const bool wastes = worst.sectors >= kLeastWaste * worst.needed() && per_cycle(wasted) >= kLeastWastedEachCycle;
    if (!wastes || !waits_for_memory()) return std::nullopt;
    return bounded({Cause::uncoalesced, &worst == &stores ? Form::stores : Form::loads, worst.sectors / worst.requests,
                    worst.needed() / worst.requests,
                    1 - wasted / (global_sectors() + counts_.or_zero(Count::local_sectors))});
  }

  // Each conflict takes the shared memory of an SM for a cycle.
  [[nodiscard]] std::optional<Diagnosis> bank_conflicts() const {
    const double share = per_cycle(counts_[Count::bank_conflicts]), accesses = counts_[Count::shared_accesses];
    if (!(share >= kLeastShareOfUnit) || !(accesses > 0)) return std::nullopt;
    if (2 * counts_[Count::shared_atomics] > accesses)
      return bounded({Cause::atomics, Form::in_shared_memory, std::min(share, 1.0), 0, left_without(share)});
    return bounded(
        {Cause::bank_conflicts, Form::only, counts_[Count::bank_conflicts] / accesses, 0, left_without(share)});
  }

  [[nodiscard]] std::optional<Diagnosis> spills() const {
    constexpr double kLeastSectorsEachCycle = 0.1;
    const double local = counts_[Count::local_sectors];
    if (!(per_cycle(local) >= kLeastSectorsEachCycle) || !waits_for_memory()) return std::nullopt;
    return bounded({Cause::spills, Form::only, inspected::kSectorBytes * local, requested_bytes_of(counts_),
                    global_sectors() / (global_sectors() + local)},
                   1 - counts_.or_zero(Count::local_accesses) / counts_[Count::instructions]);
  }

  [[nodiscard]] std::optional<Diagnosis> atomics() const {
    const double share = counts_[Count::atomic_unit_cycles] / counts_[Count::l2_cycles];
    if (!(share >= kLeastShareOfUnit) || !(counts_[Count::global_reductions] + counts_[Count::global_atomics] > 0))
      return std::nullopt;
    return bounded({Cause::atomics, Form::only, std::min(share, 1.0), 0, left_without(share)});
  }

  // Doubles that a GPU is made for are no fault, unless they are converted back and forth.
  [[nodiscard]] std::optional<Diagnosis> fp64() const {
    constexpr double kWeakFp64 = 8, kLeastConversionsOfADouble = 0.25;
    const double doubles =
        counts_[Count::fp64_adds] + counts_[Count::fp64_multiplies] + counts_[Count::fp64_multiply_adds];
    if (!(doubles > 0) || work_.is_product) return std::nullopt;
    const std::optional<Roof>&wide = roofs_.peak(NumberType::fp64), &narrow = roofs_.peak(NumberType::fp32);
    const bool is_weak = wide && narrow && narrow->per_s > kWeakFp64 * wide->per_s;
    // Of an SM, in each cycle.
    const double doubles_done = is_weak ? 2 : 64, conversions_done = is_weak ? 2 : 16;
    const double conversions = std::min(counts_.or_zero(Count::conversions), 3 * doubles);
    const bool converts = conversions >= kLeastConversionsOfADouble * doubles;
    const double share = per_cycle(doubles / doubles_done + conversions / conversions_done);
    if (share < kLeastShareOfUnit || (!converts && !is_weak)) return std::nullopt;
    return bounded(
        {Cause::fp64, converts ? Form::by_conversion : Form::only, doubles, conversions, left_without(share)},
        1 - conversions / counts_[Count::thread_instructions]);
  }

  [[nodiscard]] std::optional<Diagnosis> divergence() const {
    constexpr double kMostActiveShare = 0.5;
    const double threads = counts_[Count::thread_instructions] / counts_[Count::instructions],
                 active = threads / inspected::kWarpThreads;
    if (!(active <= kMostActiveShare) || !(busy_issuing() >= kLeastShareOfUnit) || work_.is_product)
      return std::nullopt;
    const double share = std::min(1.0, busy_issuing() / kBusiestUnit);
    return bounded({Cause::divergence, Form::only, threads, inspected::kWarpThreads, 1 - share * (1 - active)}, active);
  }

  // Products wait at barriers, and hold few warps, on purpose.
  [[nodiscard]] std::optional<Diagnosis> barrier() const {
    constexpr double kLeastShare = 0.5;
    const double share = stalled_by({"barrier"}, 0);
    if (share < kLeastShare || work_.is_product) return std::nullopt;
    return bounded({Cause::barrier, Form::only, share, 0, 1 - share});
  }

  [[nodiscard]] std::optional<Diagnosis> occupancy() const {
    constexpr double kMostOccupancy = 0.2, kEnoughOccupancy = 0.5, kLeastShareOfWaits = 0.6, kShortestNs = 10'000;
    const double achieved = achieved_occupancy_of(counts_, device_);
    if (!(achieved <= kMostOccupancy) || work_.is_product || kernel_.usual_ns < kShortestNs ||
        stalled_by({"long_scoreboard", "short_scoreboard", "wait"}, 0) < kLeastShareOfWaits)
      return std::nullopt;
    return bounded({Cause::occupancy, Form::only, achieved, kEnoughOccupancy, achieved / kEnoughOccupancy});
  }

  const InspectedKernel& kernel_;
  const inspected::Counts& counts_;
  const Work& work_;
  const Roofs& roofs_;
  const DeviceProperties& device_;
};

}  // namespace

std::optional<Diagnosis> diagnose(const InspectedKernel& kernel, const Roofs& roofs, const DeviceProperties& device) {
  if (!kernel.work || kernel.usual_ns <= 0 || !(kernel.counts[Count::active_cycles] > 0)) return std::nullopt;
  return Diagnoser(kernel, *kernel.work, roofs, device).best();
}

}  // namespace ridgeline
