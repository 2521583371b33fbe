// The GPU waits for the next batch.

#include "analyzer/analysis/advice/findings.h"
#include "analyzer/model/frameworks/registry.h"

namespace ridgeline {
namespace {

Finding find_data_loading(const StepEvidence& step) {
  const int64_t idle_ns = step.step.ledger[IdleCause::data_loading];
  if (idle_ns == 0) return {};
  StepEvidence::HostTime loading;
  for (size_t i = 0; i < step.replay.segments.size(); ++i) {
    if (step.replay.segments[i].loading_ns > 0) loading.by_segment[i] = step.replay.segments[i].loading_ns;
  }
  for (size_t i = 0; i < step.replay.feeders.size(); ++i) {
    if (step.replay.feeders[i].is_loader) loading.by_feeder[i] = step.replay.feeders[i].ns;
  }
  const int64_t unrecorded_ns = idle_ns - step.step.ledger.recording_in_loader(step.step.recording_ns);
  Finding finding{std::min(step.saving(loading), static_cast<double>(unrecorded_ns))};
  std::string loader;
  for (const SliceRow& slice : step.slices()) {
    if (step.events.roles.of(slice).cause != IdleCause::data_loading) continue;
    loader = step.events.roles.of(slice).name;
    step.cite(slice, finding);
  }
  finding.facts = {{"loader", loader}, {"idle_ns", fact::ns_in_step(idle_ns)}};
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
