// A steady step allocates or frees through the driver.

#include "analyzer/analysis/advice/findings.h"

namespace ridgeline {
namespace {

Finding find_allocation(const StepEvidence& step) {
  Finding finding;
  Tally calls;
  int64_t total_ns = 0;
  for (const SliceRow& slice : step.slices()) {
    const SliceRole& role = step.events.roles.of(slice);
    if (role.call != CallRole::allocation) continue;
    ++calls[{std::string(role.name), {}}];
    accumulate(total_ns, value_or(slice.duration, 0));
    step.cite(slice, finding);
  }
  if (calls.empty()) return {};
  const auto reuse = [&](Replay::Segment& segment) {
    segment.allocation_ns = 0;
    if (segment.wait != nullptr && step.events.roles.of(*segment.wait).call == CallRole::allocation)
      segment.wait = nullptr;
  };
  finding.saving_ns = step.saving(reuse, step.idle_by_host());
  finding.facts = {{"total_ns", fact::ns_in_step(total_ns)}, {"calls", calls}};
  if (step.is_opencl()) finding.fix = "fix_without_pools";
  return finding;
}

}  // namespace

Rule allocation_rule() { return {.in_step = find_allocation, .needs_repetition = true}; }

}  // namespace ridgeline
