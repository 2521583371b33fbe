#include "analyzer/steps/boundaries.h"

#include <algorithm>

#include "analyzer/base/error.h"
#include "analyzer/steps/generation.h"
#include "analyzer/steps/repeats.h"

namespace ridgeline {
namespace {

std::string_view without_number(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789#_ :") + 1);
}

int64_t end_of_launch(const WorkRow& work) { return launch_time(work) + std::max<int64_t>(1, work.launch_duration); }

// The outermost operator around the launch is part of the same step.
int64_t start_of_launching(const Scene& scene, int64_t launch_ns) {
  for (const SliceRow& slice : scene.excerpt.slices_starting_in({scene.excerpt.time.from, launch_ns})) {
    if (slice.end() > launch_ns && scene.roles.of(slice).cause == IdleCause::operators) return slice.start;
  }
  return launch_ns;
}

// The launches and waits of a stretch of time, as symbols.
class LaunchSequence {
 public:
  LaunchSequence(const Scene& scene, TimeRange time) : scene_(scene) {
    const Excerpt& excerpt = scene.excerpt;
    const std::span<const SliceRow> slices = excerpt.slices_starting_in(time);
    auto slice = slices.begin();
    const auto add_waits_before = [&](int64_t time_ns) {
      for (; slice != slices.end() && slice->start < time_ns; ++slice) {
        if (scene.roles.of(*slice).call == CallRole::wait && known(slice->duration)) add_wait(*slice);
      }
    };
    for (const WorkRow& work : excerpt.work_launched_in(time)) {
      // A compiler's trials repeat too.
      if (work.pass == Pass::compilation) continue;
      add_waits_before(launch_time(work));
      const Accounts::WorkFacts& facts = scene.accounts.facts_of(work);
      add({facts.name_hash, !facts.config.stays_on_device()}, {launch_time(work), end_of_launch(work)});
    }
    add_waits_before(kForever);
  }

  // What lies between repeats is a step too if it has a kernel. So is what lies before and after them, if asked.
  std::vector<HostStep> steps(std::optional<int64_t> since_ns, bool takes_first, bool takes_rest,
                              bool needs_boundaries = false) {
    std::vector<HostStep> steps;
    const auto add_step = [&](size_t first, size_t end) {
      // Where the step before the excerpt's first ended is unknown.
      if (!since_ns && !takes_first && first == 0) return;
      if (!since_ns) since_ns = takes_first ? start_of_launching(scene_, calls_[first].from) : calls_[first - 1].to;
      // A graph's nodes share one launch, which only one step can have.
      const int64_t end_ns = end < calls_.size() ? std::min(calls_[end - 1].to, calls_[end].from) : calls_[end - 1].to;
      if (end_ns <= calls_[first].from || end_ns <= *since_ns) return;
      steps.push_back({{*since_ns, end_ns}, *since_ns});
      since_ns = end_ns;
    };
    const auto add_rest = [&](size_t first, size_t end) {
      if (!std::ranges::all_of(std::span(symbols_).subspan(first, end - first), &Symbol::is_boundary))
        add_step(first, end);
    };
    const bool continues = since_ns.has_value();
    size_t done = 0;
    for (const Repeat& repeat : find_repeats(symbols_, continues     ? Start::step
                                                       : takes_first ? Start::run
                                                                     : Start::nothing)) {
      const auto turn = std::span(symbols_).subspan(repeat.first, repeat.period);
      // Weights on their way to the device.
      const bool is_set_up = steps.empty() && !continues && std::ranges::all_of(turn, &Symbol::is_boundary) &&
                             !std::ranges::all_of(std::span(symbols_).subspan(repeat.end()), &Symbol::is_boundary);
      if (is_set_up || (needs_boundaries && std::ranges::none_of(turn, &Symbol::is_boundary))) {
        done = is_set_up ? repeat.end() : done;
        continue;
      }
      if (done > 0 || takes_first) add_rest(done, repeat.first);
      for (done = repeat.first; done < repeat.end(); done += repeat.period) add_step(done, done + repeat.period);
    }
    if ((!steps.empty() || continues) && takes_rest) add_rest(done, symbols_.size());
    return steps;
  }

 private:
  static constexpr uint64_t kWait = 0;

  void add(Symbol symbol, TimeRange call) {
    // A step likelier begins after a wait than after any pause.
    constexpr int64_t kWorthOfAWait = 1'000'000'000;
    if (!calls_.empty())
      symbol.pause_before = call.from - calls_.back().to + (symbols_.back().name == kWait ? kWorthOfAWait : 0);
    symbols_.push_back(symbol);
    calls_.push_back(call);
  }

  // One that follows another, or no work at all, tells nothing.
  void add_wait(const SliceRow& slice) {
    if (!symbols_.empty() && symbols_.back().name != kWait) add({kWait, true}, {slice.start, slice.end()});
  }

  const Scene& scene_;
  std::vector<Symbol> symbols_;
  std::vector<TimeRange> calls_;
};

// Not one inside another.
std::vector<const SliceRow*> marks_in(const Excerpt& excerpt, const StepMarker& marker) {
  std::vector<const SliceRow*> marks;
  for (const SliceRow& slice : excerpt.slices) {
    if (marker.labels.contains(slice.label) && known(slice.duration) && slice.end() <= excerpt.time.to &&
        (marks.empty() || slice.start >= marks.back()->end()))
      marks.push_back(&slice);
  }
  return marks;
}

// An optimiser's step follows whatever came since the last, which may be a whole loop of evaluation.
std::vector<HostStep> split_off_loops(const Scene& scene, const std::vector<HostStep>& steps) {
  const Excerpt& excerpt = scene.excerpt;
  if (steps.empty()) return steps;
  std::vector<size_t> counts;
  for (const HostStep& step : steps) counts.push_back(excerpt.work_launched_in(step.time).size());
  std::ranges::nth_element(counts, counts.begin() + (std::ssize(counts) - 1) / 2);
  const size_t usual = counts[(counts.size() - 1) / 2];
  std::vector<HostStep> all;
  for (HostStep step : steps) {
    const std::span<const WorkRow> work = excerpt.work_launched_in(step.time);
    if (usual > 0 && 2 * work.size() > 3 * usual && !(excerpt.starts_run && all.empty())) {
      // The step itself may begin with the copy that ends the loop.
      const TimeRange head{step.time.from, launch_time(work[std::min(work.size() - usual + 1, work.size() - 1)])};
      std::ranges::copy(LaunchSequence(scene, head).steps(step.time.from, true, false), std::back_inserter(all));
      if (!all.empty()) step.time.from = step.since_ns = std::max(step.since_ns, all.back().time.to);
    }
    all.push_back(step);
  }
  if (!excerpt.ends_run) return all;
  const int64_t end_ns = all.back().time.to;
  std::ranges::copy(LaunchSequence(scene, {end_ns}).steps(end_ns, true, false, true), std::back_inserter(all));
  return all;
}

}  // namespace

StepMarker step_marker(const Trace& trace, const std::optional<std::string>& wanted) {
  std::map<std::pair<StepSource, std::string>, StepMarker> markers;
  const TotalsMap<SliceTotals> slices = Selection(trace, {}).slice_totals(~int64_t{0}, Medians::unneeded);
  for (const auto& [key, totals] : slices) {
    const std::string name = trace.text(trace.label(key.subject).name);
    const StepSource source =
        wanted ? (name == *wanted || without_number(name) == *wanted ? StepSource::range : StepSource::none)
        : name.starts_with("ProfilerStep#")   ? StepSource::profiler_step
        : name.starts_with("Optimizer.step#") ? StepSource::optimizer
                                              : StepSource::none;
    if (source == StepSource::none) continue;
    const std::string common = wanted.value_or(source == StepSource::optimizer ? name : "ProfilerStep");
    StepMarker& marker = markers.try_emplace({source, common}, StepMarker{source, common}).first->second;
    marker.labels.insert(key.subject);
    accumulate(marker.count, totals.duration.count);
  }
  if (markers.empty() && wanted)
    throw Error("the trace has no range named '{}'. `prof-analyze ranges` lists those it has.", *wanted);
  // Of several optimisers, the one that steps least often ends the whole round.
  const auto best = std::ranges::min_element(
      markers, {}, [](const auto& entry) { return std::pair(entry.second.source, entry.second.count); });
  return best != markers.end() ? best->second : generation_marker(trace, slices).value_or(StepMarker{});
}

std::optional<HostStep> as_one_step(const Scene& scene) {
  const Excerpt& excerpt = scene.excerpt;
  TimeRange time{kForever, kUnknown};
  const std::span<const WorkRow> work = excerpt.work_launched_in({excerpt.time.from});
  if (!work.empty()) time = {start_of_launching(scene, launch_time(work.front())), end_of_launch(work.back())};
  for (const SliceRow& slice : excerpt.slices_starting_in(excerpt.time)) {
    const SliceRole& role = scene.roles.of(slice);
    if (!known(slice.duration) || (role.cause != IdleCause::operators && role.call != CallRole::wait)) continue;
    time = {work.empty() ? std::min(time.from, slice.start) : time.from,
            std::max(time.to, std::min(slice.end(), excerpt.time.to))};
  }
  return time.from < time.to ? std::optional(HostStep{time, time.from}) : std::nullopt;
}

std::vector<HostStep> host_steps(const Scene& scene, const StepMarker& marker, bool starts_a_step) {
  const Excerpt& excerpt = scene.excerpt;
  std::optional<int64_t> since_ns = starts_a_step ? std::optional(excerpt.time.from) : std::nullopt;
  if (marker.labels.empty()) {
    return LaunchSequence(scene, excerpt.time).steps(since_ns, excerpt.starts_run || starts_a_step, excerpt.ends_run);
  }
  if (marker.source == StepSource::generation) return generation_steps(scene, marks_in(excerpt, marker));
  const bool marks_ends = marker.source == StepSource::optimizer;
  if (const std::optional<HostStep> all = marks_ends && excerpt.starts_run ? as_one_step(scene) : std::nullopt)
    since_ns = all->time.from;
  std::vector<HostStep> steps;
  for (const SliceRow* mark : marks_in(excerpt, marker)) {
    if (marks_ends ? since_ns && *since_ns < mark->end() : mark->start >= excerpt.time.from) {
      const int64_t previous_ns = since_ns.value_or(mark->start);
      steps.push_back({{marks_ends ? previous_ns : mark->start, mark->end()},
                       previous_ns,
                       marks_ends ? "" : scene.roles.of(*mark).name});
    }
    since_ns = mark->end();
  }
  return marks_ends ? split_off_loops(scene, steps) : steps;
}

}  // namespace ridgeline
