#include "analyzer/reports/charts/step_figure.h"

#include "analyzer/reports/charts/colours.h"
#include "analyzer/reports/words/step_words.h"

namespace ridgeline {

std::vector<StepPart> parts_of(const StepBar& bar) {
  std::vector<StepPart> parts;
  for (size_t i = 0; i < kAccountNames.size() - (bar.knows_causes ? 1 : 0); ++i)
    parts.push_back({kAccountNames.at(i), kAccountColours.at(i), bar.ledger.accounts.at(i)});
  for (size_t i = 0; bar.knows_causes && i < kIdleCauseNames.size(); ++i)
    parts.push_back(
        {"idle: " + in_words(static_cast<IdleCause>(i)), kIdleCauseColours.at(i), bar.ledger.idle_by_cause.at(i)});
  return parts;
}

int64_t top_of_step_chart(std::span<const StepBar> bars) {
  int64_t steady_ns = 0;
  int64_t longest_ns = 1;
  for (const StepBar& bar : bars) {
    longest_ns = std::max(longest_ns, bar.ledger.span_ns());
    if (bar.warm_up.empty()) steady_ns = std::max(steady_ns, bar.ledger.span_ns());
  }
  return steady_ns > 0 ? std::min(longest_ns, steady_ns + steady_ns / 2) : longest_ns;
}

}  // namespace ridgeline
