// Gives a stretch of the host's time its share of the run, its ledgers, and the traits by which it is classed.
#pragma once

#include <bitset>

#include "analyzer/steps/finder.h"
#include "analyzer/steps/ledger.h"
#include "analyzer/steps/recording_cost.h"

namespace ridgeline {

struct StepTraits {
  std::bitset<256> names;  // of its operators, or else of its kernels, by their hashes
  uint64_t model = 0;
  bool trains = false;
  bool loads_data = false;
  bool enters_evaluation = false;
  bool saves = false;
  bool is_inspected = false;
  TokenLookup first_lookup;  // later ones may be of positions
  int64_t rows = 0;          // of the first operator that tells them
  bool launches_graph = false;
  int64_t allocations = 0;
  std::array<int64_t, kWarmUpReasons> signs_ns{};
};

struct MeasuredStep {
  std::vector<Step> parts;  // one for each device that it uses, and never none
  StepTraits traits;

  // Takes in the stretch just before it.
  void prepend(const MeasuredStep& earlier);
};

// Where the last stretch ended: over all, and on each device.
struct StepEnds {
  int64_t run_ns = kUnknown;
  std::map<Id, int64_t> device_ns;
};

class StepMeasurer {
 public:
  StepMeasurer(const Events& events, const Header& header, Id process, Roles& roles, StepEnds& ends);

  // Each stretch follows the last. The start-up does not wait for its work, which may date from before the trace.
  MeasuredStep measure(TimeRange host, bool is_start_up = false);

 private:
  void add_slices(std::span<const HostSlice> slices, MeasuredStep& measured, Step& step);
  void add_work(std::span<const DeviceWork> work, MeasuredStep& measured, Step& step) const;
  [[nodiscard]] int64_t end_of_unseen_work(Id device) const;

  const Events& events_;
  Roles& roles_;
  StepEnds& ends_;
  Accounts accounts_;
  RecordingCost cost_;
  bool lacks_host_ = true;
  std::set<Id> devices_;
};

}  // namespace ridgeline
