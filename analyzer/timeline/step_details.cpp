// The details of a step, or of a stretch between steps.
#include "analyzer/base/text.h"
#include "analyzer/reports/words/step_words.h"
#include "analyzer/timeline/details_writer.h"
#include "analyzer/timeline/step_row.h"

namespace ridgeline {

void describe(const Step& step, DetailsWriter& writer) {
  const Header& header = writer.trace.header();
  const auto with_share = [&](int64_t ns) {
    return ns > 0 ? format_duration(ns) + ", " + format_share(ns, step.ledger.span_ns()) : "";
  };
  writer.details.title = title_of(step, header);
  if (step.is_step() && step.phase() != Phase::loop) writer.add("Phase", phase_name_in_words(step.phase(), header));
  writer.add("Set apart for", in_words(step.warm_up));
  writer.add("Length", format_duration(step.ledger.span_ns()) + " as recorded");
  for (size_t i = 0; i < kAccountNames.size() && known(step.device); ++i) {
    std::string name = kAccountNames.at(i);
    name[0] = static_cast<char>(std::toupper(name[0]));
    writer.add(name, with_share(step.ledger.accounts.at(i)));
  }
  writer.add("Launches", Value(step.launches), Unit::count);
  if (step.tokens > 0) writer.add("Tokens", Value(step.tokens), Unit::count);
  writer.add_time("Start", step.run.from);
  if (step.is_step() && writer.timeline.outline().steps.step_count() > 1)
    writer.add({}, "Ctrl+click another step to compare the two.");
  if (step.lacks_host != 0) return;
  writer.begin(known(step.device) ? "Why the GPU is idle, as recorded" : "What the host does");
  std::array<size_t, kIdleCauseNames.size()> causes{};
  std::iota(causes.begin(), causes.end(), 0);
  std::ranges::sort(causes, std::greater{}, [&](size_t i) { return step.ledger.idle_by_cause.at(i); });
  for (const size_t i : causes) {
    if (const int64_t ns = step.ledger.idle_by_cause.at(i); ns > 0)
      writer.add(format_duration(ns), in_words(static_cast<IdleCause>(i)), {}, static_cast<IdleCause>(i));
  }
}

}  // namespace ridgeline
