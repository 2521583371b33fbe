#include "analyzer/ingest/served_steps.h"

#include "analyzer/model/costs/step_lengths.h"
#include "analyzer/model/frameworks/registry.h"

namespace ridgeline {

ServedSteps::Step ServedSteps::around(const std::vector<LiveSlices::Handle>& scopes) {
  for (const LiveSlices::Handle scope : scopes) {
    const LiveSlices::Slice& slice = slices_[scope];
    if (slice.kind != SliceKind::range) continue;
    if (steps_by_name_.find(slice.name) == nullptr) {
      std::optional<Step> named;
      if (const std::optional<ServedBatch> batch = batch_named(writer_.stored_text(slice.name)))
        named = {kUnknown, batch->tokens, batch->lengths ? writer_.arguments(as_arguments(*batch->lengths)) : kUnknown};
      steps_by_name_.set(slice.name, named);
    }
    if (const std::optional<Step>& step = *steps_by_name_.find(slice.name))
      return {slice.row.id, step->tokens, step->lengths};
  }
  return {};
}

bool ServedSteps::needs_lengths(Id operator_name) {
  const auto [entry, is_new] = needs_lengths_.try_emplace(operator_name);
  if (is_new) entry->second = means(writer_.stored_text(operator_name), Meaning::attention_over_cache);
  return entry->second;
}

}  // namespace ridgeline
