#include "analyzer/reports/words/step_words.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "analyzer/analysis/steps/slow_steps.h"
#include "analyzer/base/text.h"
#include "analyzer/steps/stored_events.h"

namespace ridgeline {
namespace {

// Beyond this share of a step, the recording's cost is taken out of what people are told.
constexpr double kNoticeableRecording = 0.03;

bool is_measured(const StepGroup& group) { return group.timed_steps > 0; }

bool leaves_out_recording(const StepGroup& group) {
  return is_measured(group) ||
         (known(group.last.device) && group.recording_ns > share_of(group.ledger.span_ns(), kNoticeableRecording));
}

int64_t median_to_tell(const StepGroup& group) {
  return leaves_out_recording(group) ? group.unrecorded_median_ns : group.median_ns;
}

// The recording's cost is part of the time in which the device waits for the host.
Ledger ledger_to_tell(const StepGroup& group) {
  Ledger ledger = group.ledger;
  if (!leaves_out_recording(group)) return ledger;
  const double share =
      static_cast<double>(group.recording_ns) / static_cast<double>(std::max<int64_t>(ledger.dispatch_ns(), 1));
  for (const IdleCause cause : {IdleCause::launch, IdleCause::operators, IdleCause::host_other})
    ledger.add_idle(cause, -share_of(ledger[cause], std::min(share, 1.0)));
  if (share <= 1) return ledger;
  ledger.add_idle(IdleCause::data_loading, -group.ledger.recording_in_loader(group.recording_ns));
  // The cost can be more than that, since tracing also lengthens short kernels and the gaps between them.
  const double left = static_cast<double>(group.ledger.span_ns() - group.recording_ns) /
                      static_cast<double>(std::max<int64_t>(ledger.span_ns(), 1));
  for (int64_t& ns : ledger.accounts) ns = share_of(ns, left);
  for (int64_t& ns : ledger.idle_by_cause) ns = share_of(ns, left);
  return ledger;
}

std::string mostly(const Ledger& ledger) {
  constexpr std::array kPhrases{"waiting for data",      "around synchronization", "waiting for allocations",
                                "waiting for the host",  "waiting for the host",   "waiting for the host",
                                "between queued kernels"};
  TimeByCause times = ledger.idle_by_cause;
  times.at(static_cast<size_t>(IdleCause::launch)) = ledger.dispatch_ns();
  const auto* largest = std::ranges::max_element(times);
  return 2 * *largest > ledger[Account::idle] ? fmt::format(", mostly {}", kPhrases.at(largest - times.data())) : "";
}

std::string subject_of(const ProcessSteps& run, const StepGroup& group) {
  if (!group.repeats()) return run.is_whole_run() ? "The run" : "This time";
  if (group.last.activity != Phase::loop) return a_step_of(group.last.activity);
  // The main loop needs no name unless others take a good part of the time.
  const int64_t loops_ns = run.totals()[Phase::loop].total_ns;
  const auto first_loop =
      std::ranges::find(run.totals().groups, Phase::loop, [](const StepGroup& each) { return each.last.activity; });
  if (&group != &*first_loop) return fmt::format("Another kind of step ({})", kind_in_words(group.last));
  if (4 * group.ledger.span_ns() < 3 * loops_ns)
    return fmt::format("The costliest kind of step ({})", kind_in_words(group.last));
  return run.totals()[Phase::training].count > 0 ? "A step without training" : "A step";
}

std::string use_in_words(const char* of_what, double share, bool is_lower_bound) {
  const double percent = 100 * share;
  return fmt::format("{} {}{:.{}f}%", of_what, is_lower_bound ? "at least " : "", percent,
                     percent < 1    ? 2
                     : percent < 10 ? 1
                                    : 0);
}

std::string utilisation_in_words(const StepGroup& group, const Utilisations& utilisations) {
  std::vector<std::string> parts;
  // Without a GPU the headline is as recorded, and the rate would not match it.
  if (const std::optional<double> rate = group.tokens_per_second(); rate >= 1 && known(group.last.device))
    parts.push_back(counted(std::llround(*rate), "token") + " a second");
  if (const auto found = utilisations.find(&group); found != utilisations.end() && found->second.is_telling) {
    const Utilisation& use = found->second;
    if (use.share) parts.push_back(use_in_words("MFU", *use.share, use.is_lower_bound));
    if (use.bandwidth_share && group.last.activity >= Phase::prefill && group.last.activity <= Phase::mixed)
      parts.push_back(use_in_words("bandwidth use", *use.bandwidth_share, use.is_bandwidth_lower_bound));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string padding_in_words(const StepGroup& group) {
  if (group.padding == 0) return {};
  return fmt::format("Graphs have fixed sizes, so they pad the {} of {} to {}.", counted(group.tokens, "token"),
                     group.count == 1 ? "this step" : "these steps", format_count(group.tokens + group.padding));
}

std::string step_sentence(const ProcessSteps& run, const StepGroup& group) {
  const Ledger ledger = ledger_to_tell(group);
  const char* about = leaves_out_recording(group) && !is_measured(group) ? "about " : "";
  const int64_t median_ns = median_to_tell(group);
  const int64_t mean_ns = group.mean(ledger.span_ns());
  // Shares are of all the steps' time, which a few long ones can make quite unlike the median step.
  const bool is_skewed = mean_ns - median_ns > median_ns / 10;
  const std::string start = fmt::format("{} {}takes {}{}{}{}", subject_of(run, group), is_skewed ? "usually " : "",
                                        about, format_duration(median_ns),
                                        is_measured(group)            ? " without the profiler (measured)"
                                        : leaves_out_recording(group) ? " without the profiler (estimated)"
                                                                      : "",
                                        is_skewed ? fmt::format(", but {} on average", format_duration(mean_ns)) : "");
  if (!known(group.last.device)) return start + ".";
  const int64_t idle_ns = ledger[Account::idle];
  const bool is_busy = 10 * idle_ns < ledger.span_ns();
  const bool has_cause = !is_busy && group.last.lacks_host == 0;
  const std::string share = format_share(is_busy ? ledger.span_ns() - idle_ns : idle_ns, ledger.span_ns());
  return fmt::format("{}{} and the GPU is {} for {}{} of {}{}.", start,
                     is_skewed || leaves_out_recording(group) ? "," : "", is_busy ? "busy" : "idle",
                     holds(share, " ") ? "" : about, share, is_skewed ? "that" : "it", has_cause ? mostly(ledger) : "");
}

std::string spread_in_words(const ProcessSteps& run, const StepGroup& group) {
  if (!group.repeats())
    return run.is_whole_run() ? "No steps were found; --step names a range that marks them."
                              : "No whole step lies in it.";
  if (group.count == 1) return is_measured(group) ? "1 steady step recorded." : "From 1 step.";
  const std::string median = format_duration(group.median_ns),
                    rest = fmt::format("mean {}, p95 {}", format_duration(group.mean(group.ledger.span_ns())),
                                       format_duration(group.p95_ns));
  if (is_measured(group))
    return fmt::format("{} recorded: median {}, {}.", counted(group.count, "steady step"), median, rest);
  if (leaves_out_recording(group))
    return fmt::format("Median of {}. As recorded: median {}, {}.", counted(group.count, "step"), median, rest);
  return fmt::format("Median of {}; {}.", counted(group.count, "step"), rest);
}

std::string step_basis(const ProcessSteps& run, const StepGroup& group) {
  std::string text = spread_in_words(run, group);
  const Header& header = run.trace().header();
  if (working_processes(header).size() > 1) {
    const Process& process = header.processes.at(run.process());
    const int64_t rank = header.sources.at(process.source).rank;
    text = (known(rank) ? fmt::format("Rank {}. ", rank) : fmt::format("Process {}. ", process.pid)) + text;
  }
  if ((known(group.last.device) || is_measured(group)) && 100 * group.recording_ns > group.ledger.span_ns())
    text += fmt::format(" Recording added {}{}.", is_measured(group) ? "" : "about ",
                        format_duration(group.mean(group.recording_ns)));
  return text;
}

// Only the reasons that explain a good part, each with that part.
std::string reasons_for_warm_up(const RunTotals& totals) {
  std::vector<std::pair<int64_t, WarmUp>> reasons;
  for (size_t i = 0; i < kWarmUpReasons; ++i) {
    if (totals.warm_up_ns.at(i) > totals[Phase::warm_up].total_ns / 10)
      reasons.emplace_back(totals.warm_up_ns.at(i), static_cast<WarmUp>(i));
  }
  std::ranges::sort(reasons, std::greater{});
  std::vector<std::string> parts;
  for (const auto& [ns, reason] : reasons) parts.push_back(in_words(reason) + " " + format_duration(ns));
  return parts.empty() ? "" : fmt::format(" ({})", fmt::join(parts, ", "));
}

// These profilers are started and stopped by the program.
bool is_from_inside(const Header& header) { return header.source == "kineto" || header.source == "xprof"; }
bool may_start_late(const Header& header) { return known(header.starts_late) || is_from_inside(header); }
bool may_end_early(const Header& header) { return known(header.ends_early) || is_from_inside(header); }

std::string phase_in_words(const RunTotals& totals, Phase phase, const Header& header) {
  const auto [count, total_ns] = totals[phase];
  const std::string time = " " + format_duration(total_ns);
  switch (phase) {
    case Phase::warm_up: return "warm-up" + time + reasons_for_warm_up(totals);
    case Phase::loop: return (totals[Phase::training].count > 0 ? "steps without training" : "steps") + time;
    case Phase::checkpoint:
    case Phase::pause: return (count > 1 ? counted(count, name_of(phase)) : name_of(phase)) + time;
    default: return phase_name_in_words(phase, header) + time;
  }
}

std::string cause_of_slowness(const SlowStep& slow) {
  if (const auto* account = std::get_if<Account>(&slow.cause)) return name_of(*account);
  const auto* cause = std::get_if<IdleCause>(&slow.cause);
  if (cause != nullptr && slow.step->lacks_host != 0) return "idle time";
  return cause != nullptr ? in_words(*cause) : "the profiler's own work";
}

}  // namespace

std::string in_words(IdleCause cause) {
  switch (cause) {
    case IdleCause::data_loading: return "data loading";
    case IdleCause::synchronization: return "synchronization";
    case IdleCause::allocation: return "allocation";
    case IdleCause::launch: return "launch";
    case IdleCause::operators: return "operators";
    case IdleCause::host_other: return "other host work";
    case IdleCause::device_gap: break;
  }
  return "gaps between queued work";
}

std::string in_words(WarmUp reason) {
  switch (reason) {
    case WarmUp::loading_kernels: return "loading kernels";
    case WarmUp::autotuning: return "autotuning";
    case WarmUp::compilation: return "compilation";
    case WarmUp::profiler_work: return "the profiler's own work";
    case WarmUp::first_allocations: return "first allocations";
    case WarmUp::earlier_work: return "work launched earlier";
    case WarmUp::slow_first_run: return "a slow first run";
    case WarmUp::unknown_start: return "its start is unknown";
    case WarmUp::none: break;
  }
  return {};
}

std::string kind_in_words(const Step& step) {
  return step.activity == Phase::loop ? fmt::format("kind {}", step.kind + 1) : name_of(step.activity);
}

std::string phase_name_in_words(Phase phase, const Header& header) {
  switch (phase) {
    case Phase::start_up: return may_start_late(header) ? "before the first step" : "start-up";
    case Phase::shutdown: return may_end_early(header) ? "after the last step" : "shutdown";
    case Phase::warm_up: return "warm-up";
    default: return name_of(phase);
  }
}

std::string a_step_of(Phase phase) {
  return phase == Phase::loop ? "A step"
                              : fmt::format("{} {} step", phase == Phase::evaluation ? "An" : "A", name_of(phase));
}

std::string causes_in_words(const TimeByCause& times, size_t most) {
  std::vector<std::pair<int64_t, size_t>> sorted;
  for (size_t i = 0; i < times.size(); ++i) sorted.emplace_back(times.at(i), i);
  std::ranges::sort(sorted, std::greater{});
  std::vector<std::string> parts;
  for (const auto& [ns, cause] : sorted) {
    if (parts.size() < most && ns > sorted[0].first / 50)
      parts.push_back(in_words(static_cast<IdleCause>(cause)) + " " + format_duration(ns));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string phases_in_words(const ProcessSteps& run) {
  constexpr int64_t kSmallestPart = 200;
  const RunTotals& totals = run.totals();
  const Header& header = run.trace().header();
  int64_t all_ns = 0;
  for (const PhaseTotal& phase : totals.phases) accumulate(all_ns, phase.total_ns);
  std::vector<std::string> parts;
  for (size_t i = 0; i < totals.phases.size(); ++i) {
    const auto phase = static_cast<Phase>(i);
    const bool is_always_told = phase != Phase::warm_up && (consists_of_steps(phase) || phase == Phase::checkpoint);
    if (totals[phase].total_ns > (is_always_told ? 0 : all_ns / kSmallestPart))
      parts.push_back(phase_in_words(totals, phase, header));
  }
  if (parts.size() < 2 && run.main() != nullptr) return "";
  const char* whole = may_start_late(header) || may_end_early(header) ? "recorded" : "run";
  return fmt::format("The {} {}: {}.", format_duration(all_ns), run.is_whole_run() ? whole : "of these steps",
                     fmt::join(parts, ", "));
}

Conclusion conclusion_of_steps(const ProcessSteps& run, const StepGroup& group, const Utilisations& utilisations) {
  Conclusion conclusion{step_sentence(run, group), {step_basis(run, group), padding_in_words(group)}};
  if (const std::string mfu = utilisation_in_words(group, utilisations); !mfu.empty())
    conclusion.sentence += " " + mfu + ".";
  if (&group == run.main() && group.repeats()) conclusion.basis.push_back(phases_in_words(run));
  std::erase(conclusion.basis, "");
  return conclusion;
}

Bars ledger_bars(const StepGroup& group, const std::function<void(Account, Bars::Bar&)>& add_detail) {
  Bars bars;
  if (!known(group.last.device)) return bars;
  const Ledger ledger = ledger_to_tell(group);
  for (size_t i = 0; i < kAccountNames.size(); ++i) {
    const auto account = static_cast<Account>(i);
    if (ledger[account] == 0 && account != Account::idle) continue;
    bars.bars.push_back({.label = name_of(account), .ns = group.mean(ledger[account]), .account = i});
    if (add_detail) add_detail(account, bars.bars.back());
  }
  TimeByCause means = ledger.idle_by_cause;
  for (int64_t& ns : means) ns = group.mean(ns);
  bars.bars.back().detail =
      group.last.lacks_host != 0 ? "for causes that a trace without calls cannot tell" : causes_in_words(means, 3);
  if (group.last.lacks_host == 0) bars.bars.back().ns_by_cause.assign(means.begin(), means.end());
  return bars;
}

std::string other_kinds_in_words(const StepTotals& totals, const Utilisations& utilisations) {
  std::vector<std::string> parts;
  for (const StepGroup& group : totals.groups) {
    if (&group == totals.main()) continue;
    const std::string mfu = utilisation_in_words(group, utilisations);
    parts.push_back(fmt::format("{} of {} ({}{})", format_count(group.count), format_duration(median_to_tell(group)),
                                kind_in_words(group.last), mfu.empty() ? "" : ", " + mfu));
  }
  return parts.empty() ? "" : fmt::format("Other steps: {}.", fmt::join(parts, ", "));
}

std::vector<std::string> slowest_in_words(const StepTotals& totals) {
  std::vector<std::string> lines;
  for (const SlowStep& slow : slow_steps_of(totals)) {
    const Step& step = *slow.step;
    lines.push_back(fmt::format("  Step {} at {} takes {}: {} more in {}.", step.number,
                                format_duration(step.time.from), format_duration(step.ledger.span_ns()),
                                format_duration(slow.cause_ns), cause_of_slowness(slow)));
  }
  if (!lines.empty())
    lines.insert(lines.begin(), totals.groups.size() > 1 ? "The slowest, against the median of their kind:"
                                                         : "The slowest, against the median:");
  return lines;
}

}  // namespace ridgeline
