#include "analyzer/reports/words/idle_words.h"

#include <fmt/ranges.h>

#include "analyzer/base/stable_sort.h"
#include "analyzer/base/text.h"
#include "analyzer/reports/words/step_words.h"

namespace ridgeline {

std::string name_in_words(const IdleReason& reason) {
  if (!reason.function.empty()) return reason.function;
  return !reason.operator_name.empty() ? reason.operator_name : "(" + in_words(reason.cause) + ")";
}

std::string name_and_place_in_words(const IdleReason& reason) {
  return name_in_words(reason) + (reason.site.file.empty() ? "" : " (" + reason.site.place() + ")");
}

std::string functions_in_words(IdleTime idle, std::span<const int64_t> told_ns_by_cause) {
  constexpr size_t kMostNamed = 3;
  constexpr double kNotableShare = 0.1;
  for (size_t cause = 0; cause < told_ns_by_cause.size(); ++cause) {
    const auto has_it = [&](const IdleReason& each) { return static_cast<size_t>(each.cause) == cause; };
    double ns = 0;
    for (const IdleReason& each : idle.reasons) ns += has_it(each) ? each.ns : 0;
    const double excess_ns = ns - static_cast<double>(told_ns_by_cause[cause]);
    if (excess_ns <= 0) continue;
    for (IdleReason& each : idle.reasons) each.ns *= has_it(each) ? 1 - excess_ns / ns : 1;
    idle.ns -= excess_ns;
  }
  std::vector<IdleReason> functions;
  for (const IdleReason& reason : idle.reasons) {
    const auto same = std::ranges::find(functions, reason.function, &IdleReason::function);
    if (same != functions.end()) {
      same->ns += reason.ns;
    } else if (!reason.function.empty()) {
      functions.push_back(reason);
    }
  }
  sort_stably(functions, std::greater{}, &IdleReason::ns);
  std::vector<std::string> parts;
  for (const IdleReason& each : functions) {
    if (parts.size() == kMostNamed || each.ns < kNotableShare * idle.ns) break;
    parts.push_back(name_and_place_in_words(each) + " " + format_duration(each.ns));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string replay_error_in_words(double replayed_ns, double measured_ns) {
  return fmt::format("A replay of the step takes {} where {} was measured, so it cannot say what a change would save.",
                     format_duration(replayed_ns), format_duration(measured_ns));
}

}  // namespace ridgeline
