// The GPU computes nothing while it communicates.

#include "analyzer/analysis/advice/findings.h"

namespace ridgeline {
namespace {

Finding find_exposed_communication(const StepEvidence& step) {
  const Ledger& ledger = step.step.ledger;
  if (ledger[Account::communication] == 0) return {};
  Finding finding;
  Tally names;
  const auto hide = [&](Replay::Segment& segment) {
    if (segment.work == nullptr || step.events.roles.of(*segment.work).account != Account::communication) return;
    segment.device_ns = 0;
    step.cite(*segment.work, finding);
  };
  for (const GpuCall& call : step.calls) {
    if (call.row != nullptr && call.row->kind == RooflineRow::Kind::collective) ++names[{call.row->short_name, {}}];
  }
  // It can hide only behind computing.
  finding.saving_ns = step.saving(hide, std::min(ledger[Account::communication], ledger[Account::compute]));
  finding.facts = {{"exposed_ns", fact::ns_in_step(ledger[Account::communication])}, {"collectives", names}};
  return finding;
}

}  // namespace

Rule exposed_communication_rule() { return {find_exposed_communication}; }

}  // namespace ridgeline
