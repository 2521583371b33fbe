#include "analyzer/analysis/steps/steps.h"

#include <algorithm>

#include "analyzer/analysis/steps/analysed_excerpt.h"
#include "analyzer/base/error.h"
#include "analyzer/base/pattern.h"
#include "analyzer/base/text.h"
#include "analyzer/model/frameworks/registry.h"
#include "analyzer/steps/process_steps.h"
#include "analyzer/steps/stored_events.h"

namespace ridgeline {
namespace {

// It may leave off a closing number.
NameTest test_for_name(const std::string& wanted) {
  return [wanted](std::string_view name) { return name == wanted || without_number(name) == wanted; };
}

// A name comes before a pattern.
NameTest test_for_ranges(const Trace& trace, const std::string& wanted) {
  std::set<Id> names;
  for (const auto& [key, totals] : Selection(trace, {}).slice_totals(~int64_t{0}, Medians::unneeded))
    names.insert(trace.label(key.label).name);
  const auto finds_any = [&](const NameTest& test) {
    return std::ranges::any_of(names, [&](Id name) { return test(trace.text(name)); });
  };
  NameTest test = test_for_name(wanted);
  if (finds_any(test)) return test;
  const auto refusal = [&](std::string_view more) {
    return Error("the trace has no range named '{}'{}. `prof-analyze ranges` lists those it has.", wanted, more);
  };
  try {
    test = [pattern = Pattern("^(" + wanted + ")$")](std::string_view name) {
      return pattern.is_in(std::string(name));
    };
  } catch (const Error&) {
    throw refusal(", and that is no regular expression");
  }
  if (!finds_any(test)) throw refusal("");
  return test;
}

bool lies_in(const Step& step, const Filter& filter) {
  // Nobody drags from edge to edge.
  constexpr double kLeastShareDragged = 0.9;
  if (filter.is_as_drawn)
    return length_of(intersection(step.run, filter.time)) > share_of(length_of(step.run), kLeastShareDragged);
  return step.host.from >= filter.time.from && step.host.to <= filter.time.to;
}

}  // namespace

ProcessSteps::ProcessSteps(const Selection& selection, Id process, StepOptions options)
    : selection_(&selection),
      process_(process),
      options_(std::move(options)),
      totals_(stored_totals(trace().database(), trace().header(), process)) {
  const Header& header = trace().header();
  if (options_.marker) {
    find_named_steps(*options_.marker);
  } else if (!header.step_range.empty()) {
    find_steps_like(test_for_name(header.step_range));
    if (totals_.steps == 0) found_now_.reset(), totals_ = stored_totals(trace().database(), header, process);
  }
  cost_ = MeasuredCost::of(header.timed_steps, totals_);
  if (cost_) cost_->apply_to_whole(totals_);
  if (options_.first > std::max<int64_t>(totals_.steps, 1))
    throw Error("there is no step {}: the trace has {}.", options_.first, counted(totals_.steps, "step"));
  if (!is_whole_run()) add_up_selected();
}

bool ProcessSteps::is_whole_run() const {
  const Filter& filter = selection_->filter();
  return filter.time.is_everything() && !filter.range && !options_.names_steps() && !options_.phase;
}

void ProcessSteps::find_named_steps(const std::string& name) {
  const StepGroup* found = main();
  if (found != nullptr && !options_.omits_gaps && std::has_single_bit(static_cast<uint64_t>(totals_.finders)) &&
      found->finder().name == std::string_view(step_finders().front().name) &&
      without_number(trace().text(found->last.marker)) == name)
    return;
  find_steps_like(test_for_ranges(trace(), name));
}

void ProcessSteps::find_steps_like(NameTest is_step) {
  const CutOptions cutting{std::move(is_step), options_.omits_gaps};
  found_now_ = std::make_unique<Database>();
  create_step_blocks(*found_now_);
  find_steps_in(trace(), process_, cutting, *found_now_);
  totals_ = stored_totals(*found_now_, trace().header(), process_);
}

void ProcessSteps::add_up_selected() {
  const TimeRange time = selection_->filter().time;
  StepAdder adder;
  std::array<int64_t, kPhaseNames.size()> phases_ns{};
  Cursor cursor(*this);
  while (const Step* step = cursor.next_overlapping()) {
    if (lies_in(*step, selection_->filter())) adder.add(*step);
    if (step->part == 0) phases_ns.at(static_cast<size_t>(step->phase())) += length_of(intersection(step->run, time));
  }
  const StepTotals whole = std::exchange(totals_, std::move(adder).totals());
  if (cost_) cost_->mark(totals_);
  for (StepGroup& group : totals_.groups) {
    for (const StepGroup& same : whole.groups) {
      if (options_.phase && same.count == group.count && same.last.number == group.last.number)
        group.warm_up_steps = same.warm_up_steps;
    }
  }
  if (totals_.steps == 0 && !time.is_everything() && !options_.names_steps() && !options_.phase && !options_.marker)
    make_time_one_step();
  for (size_t i = 0; i < phases_ns.size(); ++i) totals_.phases.at(i).total_ns = phases_ns.at(i);
}

void ProcessSteps::make_time_one_step() {
  const Header& header = trace().header();
  const TimeRange time = intersection(selection_->filter().time, {header.start_ns, header.end_ns});
  const Step whole{
      .activity = Phase::loop, .finder = std::ssize(step_finders()) - 1, .run = time, .time = time, .host = time};
  std::map<Id, Step> by_device;
  for (const Id lane : lanes_of_process(trace(), process_, true)) by_device[header.track_of(lane).device] = whole;
  if (by_device.empty()) by_device[kUnknown] = whole;
  Roles roles(trace());
  bool has_operators = false;
  for (int64_t from_ns = time.from; from_ns < time.to;) {
    AnalysedExcerpt part(trace(), roles, read_excerpt(trace(), process_, {from_ns, time.to}, kEventsPerWindow));
    const TimeRange read{from_ns, part.excerpt.time.to};
    const std::span<const HostSlice> slices = part.events.slices_starting_in(read);
    has_operators = has_operators || std::ranges::any_of(slices, [](const HostSlice& each) {
                      return each.role->cause == IdleCause::operators;
                    });
    for (const DeviceWork& work : part.events.work) {
      if (!read.contains(selection_->filter().is_as_drawn ? work.start : work.launch.from)) continue;
      ++by_device.at(work.device).launches;
      accumulate(by_device.at(work.device).gpu_ns, work.running_ns);
    }
    for (auto& [device, step] : by_device) {
      const Step own{.device = device, .time = read, .host = read, .ledger = part.accounts.ledger(device, read)};
      step.ledger.add(own.ledger);
      step.events += static_cast<int64_t>(part.events.size());
      step.recording_ns += part.cost.added_ns(part.events, own);
    }
    from_ns = read.to;
  }
  StepAdder adder;
  for (auto& [device, step] : by_device) {
    if (known(device) ? step.launches == 0 && step.ledger[Account::idle] == step.ledger.span_ns() : !has_operators)
      continue;
    step.device = device;
    step.part = std::ssize(stand_ins_);
    adder.add(stand_ins_.emplace_back(step));
  }
  totals_ = std::move(adder).totals();
}

ProcessSteps::Cursor::Cursor(const ProcessSteps& run)
    : run_(run),
      stored_(run.database(), run.trace().header(), run.process_, run.options_.first - 1,
              run.selection_->filter().time.from) {}

const Step* ProcessSteps::Cursor::next_overlapping() {
  const StepOptions& options = run_.options_;
  const Filter& filter = run_.selection_->filter();
  while (const Step* step = stored_.next()) {
    if (step->is_step()) last_number_ = step->number;
    if (last_number_ > options.last || std::min(step->host.from, step->run.from) >= filter.time.to) break;
    const bool is_beyond = !step->is_step() && last_number_ == options.last;
    if (options.names_steps() && (last_number_ < options.first || is_beyond)) continue;
    if (step->run.to < filter.time.from || (options.phase && step->phase() != *options.phase)) continue;
    if (filter.range && (!step->is_step() || !run_.selection_->has_range_in(run_.process_, step->host))) continue;
    if (!run_.cost_) return step;
    run_.cost_->apply_to(measured_ = *step);
    return &measured_;
  }
  return nullptr;
}

const Step* ProcessSteps::Cursor::next() {
  if (!run_.stand_ins_.empty())
    return stand_ins_given_ < run_.stand_ins_.size() ? &run_.stand_ins_[stand_ins_given_++] : nullptr;
  while (const Step* step = next_overlapping()) {
    if (lies_in(*step, run_.selection_->filter())) return step;
  }
  return nullptr;
}

std::optional<ProcessSteps> steps_of_main_process(const Selection& selection, const StepOptions& options) {
  const std::vector<Id> processes = working_processes(selection.trace().header());
  if (processes.empty()) return std::nullopt;
  return ProcessSteps(selection, processes[0], options);
}

std::vector<ProcessSteps> steps_of_each_process(const Selection& selection, const StepOptions& options) {
  std::vector<ProcessSteps> runs;
  const bool wants_gaps = options.phase && !consists_of_steps(*options.phase);
  for (const Id process : working_processes(selection.trace().header())) {
    const StepTotals& totals = runs.emplace_back(selection, process, options).totals();
    if (wants_gaps ? totals[*options.phase].count == 0 : totals.steps == 0) runs.pop_back();
  }
  return runs;
}

Filter filter_to_steps(const Selection& selection, const StepOptions& options, bool on_host) {
  const std::optional<ProcessSteps> run = steps_of_main_process(selection, options);
  std::vector<TimeRange> parts;
  if (run) {
    for (ProcessSteps::Cursor cursor(*run); const Step* step = cursor.next();) {
      const TimeRange time = on_host ? step->host : step->run;
      // Without a phase, what lies between the steps is selected with them.
      if (!parts.empty() && (time.from <= parts.back().to || !options.phase)) {
        parts.back().to = std::max(parts.back().to, time.to);
      } else if (time.from < time.to && (options.phase || step->is_step())) {
        parts.push_back(time);
      }
    }
  }
  if (parts.empty() && options.phase)
    throw Error("there is no {} phase here. `prof-analyze steps` shows the phases.", name_of(*options.phase));
  if (parts.empty()) throw Error("--steps cannot be used: there are no such steps here.");
  const TimeRange time{parts.front().from, parts.back().to};
  return {time, selection.filter().range, parts.size() > 1 ? std::move(parts) : std::vector<TimeRange>()};
}

}  // namespace ridgeline
