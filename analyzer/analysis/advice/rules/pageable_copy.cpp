// Copies go through pageable memory, which is slower than pinned.

#include "analyzer/analysis/advice/findings.h"
#include "analyzer/analysis/advice/rules/step_copies.h"

namespace ridgeline {
namespace {

// What pinned memory reaches on the PCIe link of the device's generation, if it was not calibrated.
double pinned_bytes_per_s(const StepEvidence& step, Direction direction) {
  if (const std::optional<Calibration> calibration = roofs_of(step.device()).calibration) {
    for (const auto& transfer : calibration->transfers) {
      if (transfer.memory == "pinned" && transfer.direction == kDirectionNames.at(static_cast<size_t>(direction)))
        return transfer.bytes_per_s;
    }
  }
  const DeviceProperties& has = step.device().properties;
  const bool is_nvidia = has.warp_size == 32;
  return is_nvidia && has.compute_major >= 9 ? 50e9 : !is_nvidia || has.compute_major == 8 ? 24e9 : 12e9;
}

Finding find_pageable_copy(const StepEvidence& step) {
  Finding finding;
  const Copies copies = copies_where(
      step,
      [](const WorkRow&, const Config& config) {
        return config.memory == MemoryKind::pageable &&
               (config.direction == Direction::htod || config.direction == Direction::dtoh);
      },
      finding);
  if (copies.work.empty()) return {};
  const std::map<Direction, double> rates{{Direction::htod, pinned_bytes_per_s(step, Direction::htod)},
                                          {Direction::dtoh, pinned_bytes_per_s(step, Direction::dtoh)}};
  const auto pin = [&](Replay::Segment& segment) {
    constexpr double kShortestCopyNs = 2000;
    if (!copies.work.contains(segment.work)) return;
    const double rate = rates.at(step.events.roles.of(*segment.work).config.direction);
    segment.device_ns =
        std::min(segment.device_ns, kShortestCopyNs + 1e9 * static_cast<double>(segment.work->bytes) / rate);
  };
  finding.saving_ns = step.saving(pin, step.step.ledger[Account::copy]);
  finding.facts = {
      {"bytes", fact::bytes(copies.bytes)},
      {"bytes_per_s", fact::bytes_per_s(1e9 * copies.bytes / static_cast<double>(std::max<int64_t>(copies.ns, 1)))},
      {"pinned_bytes_per_s", fact::bytes_per_s(rates.begin()->second)}};
  // A framework's words would not fit a copy that the program makes itself.
  if (!known((*copies.work.begin())->op_label)) finding.fix = "fix_own_buffer";
  return finding;
}

}  // namespace

Rule pageable_copy_rule() { return {find_pageable_copy}; }

}  // namespace ridgeline
