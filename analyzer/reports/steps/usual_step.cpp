#include "analyzer/reports/steps/usual_step.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "analyzer/base/text.h"

namespace ridgeline {
namespace {

constexpr size_t kMostSlowSteps = 3;
constexpr double kSlowness = 1.25;

std::string duration(int64_t ns) { return format_duration(static_cast<double>(ns)); }

int64_t span_of(const Step* step) { return step->ledger.span_ns(); }

std::string mostly(const Ledger& ledger) {
  constexpr std::array kPhrases{"waiting for data",      "around synchronization", "waiting for allocations",
                                "waiting for the host",  "waiting for the host",   "waiting for the host",
                                "between queued kernels"};
  TimeByCause times = ledger.idle_by_cause;
  times.at(static_cast<size_t>(IdleCause::launch)) = ledger.dispatch_ns();
  const auto* largest = std::ranges::max_element(times);
  return 2 * *largest > ledger[Account::idle] ? fmt::format(", mostly {}", kPhrases.at(largest - times.data())) : "";
}

std::string conclusion(const Run& run, size_t kind, const UsualStep& usual) {
  const std::string& name = run.kinds.at(kind);
  const std::string subject = run.source == StepSource::none ? (run.is_sampled ? "A sampled stretch" : "The run")
                              : !run.names_kinds()           ? "A step"
                                                             : fmt::format("A step ({})", name);
  const std::string start = fmt::format("{} takes {}", subject, duration(usual.mean(usual.total.span_ns())));
  if (!known(usual.steps[0]->device)) return start + ".";
  const int64_t idle_ns = usual.total[Account::idle];
  if (10 * idle_ns < usual.total.span_ns())
    return fmt::format("{} and the GPU is busy for {} of it.", start,
                       format_share(usual.total.span_ns() - idle_ns, usual.total.span_ns()));
  return fmt::format("{} and the GPU is idle for {} of it{}.", start, format_share(idle_ns, usual.total.span_ns()),
                     mostly(usual.total));
}

std::string set_apart(const Run& run, const UsualStep& usual) {
  const Id device = usual.steps[0]->device;
  std::vector<std::string> parts;
  if (run.start_up_ns > usual.mean(usual.total.span_ns()) / 10 && run.source != StepSource::none)
    parts.push_back("start-up " + duration(run.start_up_ns));
  int64_t count = 0;
  int64_t total_ns = 0;
  std::set<std::string> reasons;
  for (const Step& step : run.steps) {
    if (step.is_steady() || step.device != device) continue;
    ++count;
    total_ns += step.ledger.span_ns();
    reasons.insert(step.warm_up);
  }
  if (count > 0)
    parts.push_back(
        fmt::format("{} {} ({})", counted(count, "warm-up step"), duration(total_ns), fmt::join(reasons, ", ")));
  return parts.empty() ? "" : fmt::format(" Set apart: {}.", fmt::join(parts, ", "));
}

int64_t count_in_whole_run(const Run& run, size_t kind) {
  return run.has_pass_counts() ? run.all_passes(run.kinds.at(kind) == kPrefill) : run.all_steps;
}

std::string basis(const Trace& trace, const Run& run, size_t kind, const UsualStep& usual) {
  const auto count = std::ssize(usual.steps);
  std::string text = run.source == StepSource::none ? "No steps were found; --step names a range that marks them."
                     : count == 1
                         ? "From 1 step."
                         : fmt::format("Mean of {}{}{}.", counted(count, "step"),
                                       run.is_sampled ? fmt::format(" sampled from about {}",
                                                                    format_count(count_in_whole_run(run, kind)))
                                                      : "",
                                       count >= 20 ? ", p95 " + duration(usual.p95_ns) : "");
  const Header& header = trace.header();
  if (working_processes(trace).size() > 1) {
    const Process& process = header.processes.at(run.process);
    const int64_t rank = header.sources.at(process.source).rank;
    text = (known(rank) ? fmt::format("Rank {}. ", rank) : fmt::format("Process {}. ", process.pid)) + text;
  }
  if (kind == 0) text += set_apart(run, usual);
  if (100 * usual.recording_ns > usual.total.span_ns())
    text += fmt::format(" Recording added about {}.", duration(usual.mean(usual.recording_ns)));
  return text;
}

std::string cause_of_slowness(const Step& slow_step, const Step& usual_step) {
  const Ledger& slow = slow_step.ledger;
  const Ledger& usual = usual_step.ledger;
  // The ledger has this time under the host's work.
  if (const int64_t more_ns = slow_step.recording_ns - usual_step.recording_ns;
      2 * more_ns > slow.span_ns() - usual.span_ns())
    return fmt::format("{} more in the profiler's own work", duration(more_ns));
  std::pair<int64_t, std::string> worst;
  for (size_t i = 0; i < static_cast<size_t>(Account::idle); ++i)
    worst = std::max(worst, {slow.accounts.at(i) - usual.accounts.at(i), kAccountNames.at(i)});
  for (size_t i = 0; i < kIdleCauseNames.size(); ++i)
    worst =
        std::max(worst, {slow.idle_by_cause.at(i) - usual.idle_by_cause.at(i), in_words(static_cast<IdleCause>(i))});
  return fmt::format("{} more in {}", duration(worst.first), worst.second);
}

}  // namespace

UsualStep::UsualStep(std::vector<const Step*> steady) : steps(std::move(steady)) {
  for (const Step* step : steps) {
    total.add(step->ledger);
    accumulate(recording_ns, step->recording_ns);
  }
  std::vector<const Step*> sorted = steps;
  std::ranges::sort(sorted, {}, span_of);
  p95_ns = span_of(sorted.at((95 * sorted.size() + 99) / 100 - 1));
}

std::string causes_in_words(const TimeByCause& times, size_t most) {
  std::vector<std::pair<int64_t, size_t>> sorted;
  for (size_t i = 0; i < times.size(); ++i) sorted.emplace_back(times.at(i), i);
  std::ranges::sort(sorted, std::greater{});
  std::vector<std::string> parts;
  for (const auto& [ns, cause] : sorted) {
    if (parts.size() < most && ns > sorted[0].first / 50)
      parts.push_back(in_words(static_cast<IdleCause>(cause)) + " " + duration(ns));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

Digest digest_of_steps(const Trace& trace, const Run& run, size_t kind) {
  const UsualStep usual(run.steady_steps(kind));
  Digest digest{.conclusion = conclusion(run, kind, usual),
                .basis = basis(trace, run, kind, usual),
                .has_steps = run.source != StepSource::none};
  if (!known(usual.steps[0]->device)) return digest;
  for (size_t i = 0; i < kAccountNames.size(); ++i) {
    const bool is_idle = static_cast<Account>(i) == Account::idle;
    if (usual.total.accounts.at(i) > 0 || is_idle)
      digest.bars.push_back(
          {.label = kAccountNames.at(i), .ns = usual.mean(usual.total.accounts.at(i)), .is_idle = is_idle});
  }
  TimeByCause means = usual.total.idle_by_cause;
  for (int64_t& ns : means) ns = usual.mean(ns);
  digest.bars.back().detail = causes_in_words(means, 3);
  return digest;
}

std::string other_kinds_in_words(const Run& run) {
  std::vector<std::string> parts;
  for (size_t kind = 1; kind < run.kinds.size(); ++kind) {
    const std::vector<const Step*> steps = run.steady_steps(kind);
    if (steps.empty()) continue;
    const UsualStep usual(steps);
    parts.push_back(fmt::format("{} of {} ({})",
                                format_count(run.has_pass_counts() ? count_in_whole_run(run, kind) : std::ssize(steps)),
                                duration(usual.mean(usual.total.span_ns())), run.kinds[kind]));
  }
  return parts.empty() ? "" : fmt::format("Other steps: {}.", fmt::join(parts, ", "));
}

std::vector<std::string> slowest_in_words(const Run& run) {
  std::vector<std::pair<int64_t, std::string>> slow;
  for (size_t kind = 0; kind < run.kinds.size() && run.source != StepSource::none; ++kind) {
    std::vector<const Step*> steps = run.steady_steps(kind);
    if (steps.size() < 3) continue;
    // One that is like no other only by its GPU time.
    for (size_t other = kind + 1; other < run.kinds.size(); ++other) {
      const std::vector<const Step*> odd = run.steady_steps(other);
      if (odd.size() == 1 && odd[0]->launches == steps[0]->launches) steps.push_back(odd[0]);
    }
    std::ranges::stable_sort(steps, std::greater{}, span_of);
    const Step* median = steps[steps.size() / 2];
    for (const Step* step : std::span(steps).first(kMostSlowSteps)) {
      if (static_cast<double>(span_of(step)) <= kSlowness * static_cast<double>(span_of(median))) break;
      slow.emplace_back(
          span_of(step) - span_of(median),
          fmt::format("  {}at {} takes {}: {}.",
                      known(step->number) ? fmt::format("Step {} ", step->number) : "The step ",
                      duration(step->time.from), duration(span_of(step)), cause_of_slowness(*step, *median)));
    }
  }
  std::ranges::sort(slow, std::greater{});
  std::vector<std::string> lines;
  for (auto& [excess_ns, line] : std::span(slow).first(std::min(slow.size(), kMostSlowSteps)))
    lines.push_back(std::move(line));
  if (!lines.empty())
    lines.insert(lines.begin(),
                 fmt::format("The slowest{}, against the median:", run.is_sampled ? " of the sample" : ""));
  return lines;
}

}  // namespace ridgeline
