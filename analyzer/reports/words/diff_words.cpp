#include "analyzer/reports/words/diff_words.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "analyzer/base/text.h"
#include "analyzer/reports/words/step_words.h"

namespace ridgeline {
namespace {

constexpr size_t kMostPhasesTold = 4;

std::string change_in_words(const Estimate& time) {
  const auto [less, more] = std::minmax(time.before, time.after);
  const char* verdict = kChangeNames.at(static_cast<size_t>(time.verdict()));
  std::string amount = fmt::format("{:.1f}% {}", 100 * (more - less) / std::max(time.before, 1.0), verdict);
  if (time.verdict() == Change::same) {
    amount = more - less <= kLeastRealChange * time.before
                 ? "no real change"
                 : fmt::format("which may be noise (standard error {})", format_duration(time.error));
  } else if (less > 0 && more >= 1.5 * less) {
    amount = fmt::format("{:.1f} times {}", more / less, verdict);
  }
  return fmt::format("{} to {}, {}", format_duration(time.before), format_duration(time.after), amount);
}

bool has_several_processes(const Comparison& changes) {
  return std::ranges::any_of(changes.phases, [](const auto& phase) { return phase->process > 0; });
}

bool has_changed(const ComparedPhase& phase) {
  return phase.can_be_judged() && (phase.step.verdict() != Change::same || phase.gpu.verdict() != Change::same);
}

std::string about_idling(const ComparedPhase& phase) {
  const Estimate& idle = phase.idle;
  if (idle.verdict() == Change::same || std::abs(idle.change()) <= kLeastRealChange * phase.step.before) return "";
  return fmt::format(" Idle time: {} to {}{}.", format_duration(idle.before), format_duration(idle.after),
                     phase.cause ? ", mostly in " + in_words(*phase.cause) : "");
}

std::string basis_of(const Comparison& changes, const ComparedPhase& phase) {
  if (!changes.is_per_step()) {
    return fmt::format("{} steps, so it counts as one, and rows are per call.",
                       changes.before_has_steps  ? "AFTER has no"
                       : changes.after_has_steps ? "BEFORE has no"
                                                 : "Neither run has");
  }
  if (phase.steps_before == 1 && phase.steps_after == 1 && phase.left_out == 0)
    return "One step on each side cannot tell a change from noise.";
  constexpr std::array kPairings{"", ", matched by the sizes of their inputs", ", matched in order"};
  std::string text = fmt::format("Means of {} and {} steady steps{}. They include the cost of recording.",
                                 format_count(phase.steps_before), format_count(phase.steps_after),
                                 kPairings.at(static_cast<size_t>(phase.paired_by)));
  if (phase.left_out > 0) text += fmt::format(" Left out: {} unlike the others.", counted(phase.left_out, "step"));
  return text + (phase.step.freedom > 0 ? " A change counts if it exceeds both 2% and the noise."
                                        : " That is too few to tell a change from noise.");
}

std::vector<std::string> about_other_phases(const Comparison& changes) {
  std::vector<std::string> lines;
  int64_t more = 0;
  bool is_noisy = false;
  std::set<std::string> unchanged;
  for (const auto& phase : std::span(changes.phases).subspan(1)) {
    if (!has_changed(*phase)) {
      if (!phase->can_be_judged()) continue;
      const auto is_small = [](const Estimate& time) {
        return std::abs(time.change()) <= kLeastRealChange * time.before;
      };
      is_noisy = is_noisy || !is_small(phase->step) || !is_small(phase->gpu);
      unchanged.insert(phase->process != changes.phases[0]->process ? "the other ranks" : name_of(phase->phase));
    } else if (lines.size() + 1 >= kMostPhasesTold) {
      ++more;
    } else {
      lines.push_back(fmt::format("Step time{}: {}. GPU time: {}.", where_in_words(changes, *phase),
                                  change_in_words(phase->step), change_in_words(phase->gpu)));
    }
  }
  if (more > 0) lines.push_back(fmt::format("{} more changed; --format json has them all.", format_count(more)));
  if (!unchanged.empty() && std::ranges::none_of(changes.phases | std::views::drop(1),
                                                 [&](const auto& phase) { return has_changed(*phase); }))
    lines.push_back(fmt::format("No {} in {}.", is_noisy ? "change can be told from the noise" : "real change",
                                fmt::join(unchanged, " or ")));
  return lines;
}

// They come too seldom for a verdict, so only a large difference is told.
std::string about_interlude(const Comparison::Interlude& interlude, double step_ns) {
  const auto [less, more] = std::minmax(interlude.time.before, interlude.time.after);
  const bool is_pause = interlude.phase == Phase::pause;
  if (more < 1.5 * less || more - less < (is_pause ? 0.05 : 1) * step_ns) return "";
  return fmt::format("{}: {} to {}, which the gate does not judge.",
                     is_pause ? "Pauses, for each step" : "A checkpoint", format_duration(interlude.time.before),
                     format_duration(interlude.time.after));
}

}  // namespace

std::string where_in_words(const Comparison& changes, const ComparedPhase& phase) {
  const auto differs = [&](const auto& other) { return other->phase != phase.phase; };
  std::string text = std::ranges::any_of(changes.phases, differs) ? fmt::format(" in {}", name_of(phase.phase)) : "";
  if (!has_several_processes(changes)) return text;
  return text + (known(phase.rank) ? fmt::format(" on rank {}", phase.rank)
                                   : fmt::format(" in process {}", phase.process + 1));
}

std::string unmatched_in_words(const Comparison::Unmatched& unmatched) {
  const std::string whose = known(unmatched.rank) ? fmt::format("rank {}", unmatched.rank) : "one more process";
  return fmt::format("Only {} has {}.", unmatched.is_before ? "BEFORE" : "AFTER",
                     unmatched.phase ? fmt::format("{} steps", name_of(*unmatched.phase)) : whose);
}

Conclusion conclusion_of_comparison(const Comparison& changes) {
  const ComparedPhase& lead = *changes.phases.at(0);
  const bool per_step = changes.is_per_step();
  const std::string where = where_in_words(changes, lead);
  const bool overlaps = lead.gpu.before > 1.02 * (lead.step.before - lead.idle.before) ||
                        lead.gpu.after > 1.02 * (lead.step.after - lead.idle.after);
  std::string step = fmt::format("{} time{}: {}.", per_step ? "Step" : "Run", where, change_in_words(lead.step));
  std::string gpu = fmt::format("GPU time{}{}{}: {}.", per_step ? " per step" : "", where,
                                overlaps ? ", summed over streams and devices" : "", change_in_words(lead.gpu));
  // A run's own time has its start-up on the host in it.
  if (!per_step || (lead.step.verdict() == Change::same && lead.gpu.verdict() != Change::same)) std::swap(step, gpu);
  std::vector<std::string> lines{step};
  if (lead.launches.before + lead.launches.after > 0) {
    lines.push_back(fmt::format("{}{} Launches: {} to {}.", gpu, about_idling(lead),
                                format_count(std::llround(lead.launches.before)),
                                format_count(std::llround(lead.launches.after))));
  }
  lines.push_back(basis_of(changes, lead));
  std::ranges::move(about_other_phases(changes), std::back_inserter(lines));
  std::set<std::string> unmatched;
  for (const Comparison::Unmatched& each : changes.unmatched) unmatched.insert(unmatched_in_words(each));
  if (unmatched.size() > kMostPhasesTold)
    unmatched.erase(std::next(unmatched.begin(), kMostPhasesTold), unmatched.end());
  lines.push_back(fmt::to_string(fmt::join(unmatched, " ")));
  for (const Comparison::Interlude& each : changes.interludes) lines.push_back(about_interlude(each, lead.step.before));
  std::erase(lines, "");
  return conclusion_of(lines);
}

}  // namespace ridgeline
