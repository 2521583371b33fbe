// The GPU waits for the next batch.

#include "analyzer/analysis/advice/findings.h"
#include "analyzer/model/frameworks/registry.h"

namespace ridgeline {
namespace {

Finding find_data_loading(const StepEvidence& step) {
  const int64_t idle_ns = step.step.ledger[IdleCause::data_loading];
  if (idle_ns == 0) return {};
  Finding finding{step.saving([](Replay::Segment& segment) { segment.loading_ns = 0; }, idle_ns)};
  std::string loader;
  for (const SliceRow& slice : step.slices()) {
    if (step.events.roles.of(slice).cause != IdleCause::data_loading) continue;
    loader = step.events.roles.of(slice).name;
    step.cite(slice, finding);
  }
  finding.facts = {{"loader", loader}, {"idle_ns", fact::ns(idle_ns)}};
  finding.framework = framework_of(loader);
  if (means(loader, Meaning::loading_in_main_process)) {
    finding.why = "why_in_main_process";
    finding.fix = "add_workers";
  } else if (means(loader, Meaning::loading_by_workers)) {
    finding.why = "why_workers";
    finding.fix = "more_workers";
  }
  return finding;
}

}  // namespace

Rule data_loading_rule() { return {find_data_loading}; }

}  // namespace ridgeline
