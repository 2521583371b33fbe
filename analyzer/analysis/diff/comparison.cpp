#include "analyzer/analysis/diff/comparison.h"

#include <algorithm>

#include "analyzer/analysis/diff/rows.h"
#include "analyzer/base/error.h"
#include "analyzer/base/stable_sort.h"
#include "analyzer/base/text.h"

namespace ridgeline {
namespace {

// Of each side. Beyond the first, only every so many steps are compared.
constexpr int64_t kMostStepsCompared = 200'000;
constexpr int64_t kEventsForRows = 150'000;
constexpr size_t kFewestStepsForRows = 6;

int64_t rank_of(const ProcessSteps& run) {
  const Header& header = run.trace().header();
  return header.sources.at(header.processes.at(run.process()).source).rank;
}

// The steady steps of each phase.
struct PhaseSteps {
  std::vector<ComparedStep> steps;
  int64_t seen = 0;
  int64_t left_out = 0;
  TimeByCause idle_ns{};  // of the mean step
};

// A set-up would weigh more in the shorter of two runs, and so would a last turn that is cut short.
void leave_out_odd_steps(const ProcessSteps& run, PhaseSteps& phase) {
  constexpr int64_t kFewestOfALoop = 3;
  std::map<int64_t, int64_t> by_kind;
  for (const ComparedStep& step : phase.steps) ++by_kind[step.kind];
  const bool has_loop = std::ranges::any_of(by_kind, [](const auto& kind) { return kind.second >= kFewestOfALoop; });
  const auto count = std::ssize(phase.steps);
  if (run.main()->finder().marking == Marking::repetition && count > 1 &&
      std::ranges::all_of(phase.steps, [&](const ComparedStep& each) {
        return &each == &phase.steps.back() || each.launches > phase.steps.back().launches;
      }))
    phase.steps.pop_back();
  std::erase_if(phase.steps, [&](const ComparedStep& step) { return has_loop && by_kind[step.kind] == 1; });
  phase.left_out = count - std::ssize(phase.steps);
}

std::map<Phase, PhaseSteps> steps_by_phase(const ProcessSteps& run, int64_t stride) {
  std::map<Phase, PhaseSteps> phases;
  for (ProcessSteps::Cursor cursor(run); const Step* step = cursor.next();) {
    if (!step->is_step()) continue;
    PhaseSteps& phase = phases[step->activity];
    phase.seen += step->part == 0 ? 1 : 0;
    // By a hash, since a fixed stride could always miss, or always hit, what happens in every nth step.
    const bool is_thinned = run.totals()[step->activity].count > kMostStepsCompared / 16;
    if (!step->is_steady() || (is_thinned && (combined_hash(phase.seen, 1) >> 32) % stride != 0)) continue;
    const auto idle_ns = static_cast<double>(known(step->device) ? step->ledger[Account::idle] : 0);
    if (step->part == 0) {
      phase.steps.push_back({step->number, phase.seen, step->kind, step->input_sizes, step->host, step->events,
                             static_cast<double>(length_of(step->run)), 0, idle_ns, 0});
    }
    if (phase.steps.empty()) continue;
    ComparedStep& whole = phase.steps.back();
    whole.gpu_ns += static_cast<double>(step->gpu_ns);
    whole.idle_ns = std::min(whole.idle_ns, idle_ns);
    whole.launches += static_cast<double>(step->launches);
  }
  std::erase_if(phases, [](const auto& entry) { return entry.second.steps.empty(); });
  for (auto& [activity, phase] : phases) {
    leave_out_odd_steps(run, phase);
    const auto group =
        std::ranges::find(run.totals().groups, activity, [](const StepGroup& each) { return each.last.activity; });
    for (size_t i = 0; i < phase.idle_ns.size() && group != run.totals().groups.end(); ++i)
      phase.idle_ns.at(i) = group->mean(group->ledger.idle_by_cause.at(i));
  }
  return phases;
}

std::optional<IdleCause> cause_of_change(const TimeByCause& before, const TimeByCause& after, double change_ns) {
  for (size_t i = 0; i < before.size(); ++i) {
    if (change_ns != 0 && static_cast<double>(after.at(i) - before.at(i)) / change_ns > 0.6)
      return static_cast<IdleCause>(i);
  }
  return std::nullopt;
}

// The same kernels, in another number of steps of another length, are another loop: an inner one and an outer one, or
// turns between two lines of a log. That is no change in the program's speed.
void require_the_same_loop(const StepGroup& before, const StepGroup& after, const ComparedPhase& phase) {
  const auto are_apart = [](int64_t one, int64_t other) {
    return 2 * std::max(one, other) >= 3 * std::min(one, other);
  };
  const auto key = [](const auto& entry) { return entry.first.first; };
  const int64_t launches_before = before.mean(before.launches);
  const int64_t launches_after = after.mean(after.launches);
  if (before.finder().marking != Marking::repetition || after.finder().marking != Marking::repetition ||
      !are_apart(before.count + before.warm_up_steps, after.count + after.warm_up_steps) ||
      launches_before == launches_after || !are_apart(launches_before, launches_after) ||
      !std::ranges::equal(phase.before.entries, phase.after.entries, {}, key, key))
    return;
  throw Error(
      "the two runs' steps are different loops: {} of {} launches against {} of {}. Mark the steps with a range and "
      "name it with --step, or record as many of them on both sides.",
      counted(before.count, "step"), launches_before, format_count(after.count), launches_after);
}

class Comparer {
 public:
  Comparer(const DiffSide& before, const DiffSide& after, DiffRows rows)
      : before_(steps_of_each_process(before.selection, before.steps)),
        after_(steps_of_each_process(after.selection, after.steps)),
        rooflines_{roofline_of(before.selection), roofline_of(after.selection)},
        rows_(before.selection.trace().header().has_operators() && after.selection.trace().header().has_operators()
                  ? rows
                  : DiffRows::by_kernel),
        phase_(before.steps.phase) {
    for (auto* runs : {&before_, &after_})
      std::erase_if(*runs, [](const ProcessSteps& run) { return run.main() == nullptr; });
  }

  Comparison compare() && {
    if (phase_ && (before_.empty() || after_.empty()))
      throw Error("diff compares steady steps, and {} has none of {}.", before_.empty() ? "BEFORE" : "AFTER",
                  name_of(*phase_));
    const auto launches = [](const ProcessSteps& run) { return run.main()->launches > 0; };
    const bool is_on_host = !before_.empty() && !after_.empty() && before_[0].repeats() && after_[0].repeats() &&
                            std::ranges::none_of(before_, launches) && std::ranges::none_of(after_, launches);
    if (!is_on_host && (std::ranges::none_of(before_, launches) || std::ranges::none_of(after_, launches)))
      throw Error("one of the two launches no GPU work to compare. `prof-analyze steps` shows what each has.");
    const auto processes = matched_processes();
    result_.before_has_steps = processes[0].first->repeats();
    result_.after_has_steps = processes[0].second->repeats();
    for (size_t i = 0; i < processes.size(); ++i)
      add_process(*processes[i].first, *processes[i].second, i, processes.size());
    add_interludes(processes[0].first->totals(), processes[0].second->totals());
    share_out_false_alarms();
    finish_pairs(result_.pairs);
    put_the_worst_first();
    return std::move(result_);
  }

 private:
  // By rank where both have several, and else in order.
  std::vector<std::pair<const ProcessSteps*, const ProcessSteps*>> matched_processes() {
    const bool has_ranks =
        (before_.size() > 1 || after_.size() > 1) && known(rank_of(before_.back())) && known(rank_of(after_.back()));
    std::map<std::pair<int64_t, int>, std::pair<const ProcessSteps*, const ProcessSteps*>> by_key;
    for (const auto* runs : {&before_, &after_}) {
      std::map<int64_t, int> seen;
      for (const ProcessSteps& run : *runs) {
        const int64_t rank = has_ranks ? rank_of(run) : 0;
        auto& pair = by_key[{rank, seen[rank]++}];
        (runs == &before_ ? pair.first : pair.second) = &run;
      }
    }
    std::vector<std::pair<const ProcessSteps*, const ProcessSteps*>> matched;
    for (const auto& [key, pair] : by_key) {
      const bool is_before = pair.first != nullptr;
      if (is_before && pair.second != nullptr) {
        matched.push_back(pair);
      } else {
        result_.unmatched.push_back({is_before, rank_of(*(is_before ? pair.first : pair.second))});
      }
    }
    if (matched.empty()) throw Error("the two have no rank in common. `prof-analyze steps` shows what each has.");
    return matched;
  }

  void add_process(const ProcessSteps& before, const ProcessSteps& after, size_t position, size_t processes) {
    const int64_t stride = 1 + std::max(before.totals().steps, after.totals().steps) / kMostStepsCompared;
    std::map<Phase, PhaseSteps> earlier = steps_by_phase(before, stride);
    std::map<Phase, PhaseSteps> later = steps_by_phase(after, stride);
    const Phase main = before.main()->last.activity;
    // One side may know what its steps mean while the other does not.
    if (const Phase other = after.main()->last.activity;
        !later.contains(main) && (main == Phase::loop || other == Phase::loop || !earlier.contains(other))) {
      later[main] = std::move(later[other]);
      later.erase(other);
    }
    for (const auto& [phase, steps] : later) {
      if (!earlier.contains(phase)) result_.unmatched.push_back({false, rank_of(after), phase});
    }
    for (auto& [phase, own] : earlier) {
      if (!later.contains(phase) || later[phase].steps.empty()) {
        result_.unmatched.push_back({true, rank_of(before), phase});
        continue;
      }
      PhaseSteps& other = later[phase];
      const Pairing pairing(std::move(own.steps), std::move(other.steps));
      ComparedPhase& compared = *result_.phases.emplace_back(new ComparedPhase{
          rank_of(before), position, phase, phase == main, pairing.basis, pairing.steps_used(&StepMatch::before),
          pairing.steps_used(&StepMatch::after), own.left_out + other.left_out + pairing.outliers,
          pairing.estimate(&ComparedStep::step_ns), pairing.estimate(&ComparedStep::gpu_ns),
          pairing.estimate(&ComparedStep::idle_ns), pairing.estimate(&ComparedStep::launches)});
      compared.cause = cause_of_change(own.idle_ns, other.idle_ns, compared.idle.change());
      add_rows(before, after, pairing, compared,
               kEventsForRows / static_cast<int64_t>(processes * (phase == main ? 1 : 4)));
      if (phase == main) require_the_same_loop(*before.main(), *after.main(), compared);
    }
    if (result_.phases.empty())
      throw Error("the two have no phase in common. `prof-analyze steps` shows what each has.");
  }

  void add_rows(const ProcessSteps& before, const ProcessSteps& after, const Pairing& pairing, ComparedPhase& phase,
                int64_t most_events) {
    const auto affordable = static_cast<size_t>(
        most_events / std::max({pairing.before.back().events, pairing.after.back().events, int64_t{1}}));
    RowSteps chosen(pairing, before.options().reads_all ? SIZE_MAX : std::max(affordable, kFewestStepsForRows));
    result_.is_sampled = result_.is_sampled || std::ssize(chosen.before) < phase.steps_before ||
                         std::ssize(chosen.after) < phase.steps_after;
    phase.before = profile_of(before, std::move(chosen.before), rooflines_[0], rows_);
    phase.after = profile_of(after, std::move(chosen.after), rooflines_[1], rows_);
    std::ranges::move(pairs_of(phase, chosen.weights, result_.is_per_step()), std::back_inserter(result_.pairs));
  }

  void add_interludes(const RunTotals& before, const RunTotals& after) {
    for (const Phase phase : {Phase::checkpoint, Phase::pause}) {
      const auto each_ns = [&](const RunTotals& run) {
        return static_cast<double>(run[phase].total_ns) /
               static_cast<double>(std::max<int64_t>(phase == Phase::pause ? run.steps : run[phase].count, 1));
      };
      if (before[phase].count + after[phase].count > 0)
        result_.interludes.push_back({phase, {each_ns(before), each_ns(after)}});
    }
  }

  // The first rank's main phase keeps most of the chance, so that comparing more does not weaken it.
  void share_out_false_alarms() {
    const auto others = static_cast<double>(result_.phases.size() - 1);
    for (const std::unique_ptr<ComparedPhase>& phase : result_.phases) {
      const double share = others == 0 ? 1 : phase->is_main && phase->process == 0 ? 0.75 : 0.25 / others;
      for (Estimate* each : {&phase->step, &phase->gpu, &phase->idle}) each->chance_allowed *= share;
    }
  }

  void put_the_worst_first() {
    sort_stably(result_.phases, std::greater{}, [](const std::unique_ptr<ComparedPhase>& phase) {
      const auto steps = static_cast<double>(phase->steps_before + phase->steps_after);
      const auto real_ns = [&](Change verdict) {
        double most_ns = 0;
        for (const Estimate* each : {&phase->step, &phase->gpu}) {
          if (phase->can_be_judged() && each->verdict() == verdict)
            most_ns = std::max(most_ns, steps * std::abs(each->change()));
        }
        return most_ns;
      };
      return std::tuple(real_ns(Change::slower), real_ns(Change::faster), phase->is_main);
    });
    const auto overall = [&](Estimate ComparedPhase::* value) {
      std::vector<std::pair<Estimate, double>> weighted;
      for (const std::unique_ptr<ComparedPhase>& phase : result_.phases) {
        if (phase->process == result_.phases[0]->process)
          weighted.emplace_back((*phase).*value, phase->steps_before + phase->steps_after);
      }
      return combined(weighted);
    };
    result_.step = overall(&ComparedPhase::step);
    result_.gpu = overall(&ComparedPhase::gpu);
    result_.idle = overall(&ComparedPhase::idle);
  }

  std::vector<ProcessSteps> before_;
  std::vector<ProcessSteps> after_;
  std::array<Roofline, 2> rooflines_;
  DiffRows rows_;
  std::optional<Phase> phase_;
  Comparison result_;
};

}  // namespace

Comparison compare(const DiffSide& before, const DiffSide& after, DiffRows rows) {
  return Comparer(before, after, rows).compare();
}

std::vector<std::string> kernels_of(const Profile::Entry* entry, const Profile::Entry* other) {
  if (entry == nullptr) return {};
  std::vector<std::string> names;
  for (const auto& [name, ns] : entry->ns_by_kernel) {
    if (other == nullptr || !other->ns_by_kernel.contains(name)) names.push_back(name);
  }
  sort_stably(names, std::greater{}, [&](const std::string& name) { return entry->ns_by_kernel.at(name); });
  return names;
}

}  // namespace ridgeline
