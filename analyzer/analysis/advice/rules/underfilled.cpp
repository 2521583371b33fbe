// A kernel leaves much of the GPU empty.

#include "analyzer/analysis/advice/findings.h"
#include "analyzer/analysis/advice/rules/kernel_savings.h"
#include "analyzer/model/kernels/occupancy.h"

namespace ridgeline {
namespace {

// Work that runs beside other work.
std::set<const WorkRow*> overlapping(const std::vector<GpuCall>& calls) {
  std::vector<const WorkRow*> all;
  for (const GpuCall& call : calls) all.insert(all.end(), call.work.begin(), call.work.end());
  std::ranges::sort(all, {}, &WorkRow::start);
  std::set<const WorkRow*> found;
  for (size_t i = 0; i < all.size(); ++i) {
    const int64_t half_ns = all[i]->running_ns() / 2;
    if (all[i]->overlap_ns - all[i]->waiting_ns > half_ns ||
        (i + 1 < all.size() && all[i + 1]->end() - all[i + 1]->running_ns() < all[i]->end() - half_ns))
      found.insert(all[i]);
  }
  return found;
}

Finding find_underfilled(const StepEvidence& step) {
  // Below this, starting and finishing take the time; and more blocks seldom win all that they could.
  constexpr int64_t kShortestNs = 20'000;
  constexpr double kReachOfMoreBlocks = 0.5;
  constexpr double kEmptiestFullWave = 0.25;
  KernelSavings savings(step);
  const DeviceProperties& device = step.device().properties;
  const std::set<const WorkRow*> in_company = overlapping(step.calls);
  for (const GpuCall& call : step.calls) {
    const WorkRow& work = **std::ranges::max_element(call.work, {}, &WorkRow::running_ns);
    const WorkRole& facts = step.events.roles.of(work);
    const int64_t blocks = blocks_of(facts.config.shape);
    if (call.row == nullptr || facts.account != Account::compute || work.running_ns() < kShortestNs || blocks <= 0 ||
        device.sms <= 0 || in_company.contains(&work))
      continue;
    const Occupancy occupancy = occupancy_of(facts.config.shape, device);
    const bool is_few = 2 * blocks < device.sms;
    const bool has_tail = occupancy.waves > 1 && occupancy.wave_waste() > kEmptiestFullWave;
    if (!is_few && !has_tail) continue;
    const double waste =
        is_few ? 1 - static_cast<double>(blocks) / static_cast<double>(device.sms) : *occupancy.wave_waste();
    const GpuCall kernel{call.row, {&work}, work.running_ns()};
    const Finding like =
        is_few ? Finding{.facts = {{"name", call.row->short_name},
                                   {"blocks", fact::count(blocks)},
                                   {"sms", fact::count(device.sms)}}}
               : Finding{.facts = {{"name", call.row->short_name}, {"waves", fact::number(*occupancy.waves)}},
                         .why = "why_last_wave",
                         .fix = "fill_waves"};
    savings.add({&kernel, 1}, std::max(1 - kReachOfMoreBlocks * waste, call.row->efficiency().value_or(0)), like);
  }
  return savings.finding();
}

}  // namespace

Rule underfilled_rule() { return {find_underfilled}; }

}  // namespace ridgeline
