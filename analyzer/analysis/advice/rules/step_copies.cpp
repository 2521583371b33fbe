#include "analyzer/analysis/advice/rules/step_copies.h"

namespace ridgeline {

Copies copies_where(const StepEvidence& step, const std::function<bool(const WorkRow&, const Config&)>& is_wanted,
                    Finding& finding) {
  Copies copies;
  for (const GpuCall& call : step.calls) {
    const WorkRow& work = *call.work[0];
    const Config& config = step.events.roles.of(work).config;
    if (config.kind != WorkKind::memcpy || !known(work.bytes) || !is_wanted(work, config)) continue;
    copies.work.insert(&work);
    copies.bytes += static_cast<double>(work.bytes);
    accumulate(copies.ns, work.duration);
    step.cite(work, finding);
  }
  return copies;
}

}  // namespace ridgeline
