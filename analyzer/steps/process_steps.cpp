#include "analyzer/steps/process_steps.h"

#include <algorithm>

namespace ridgeline {
namespace {

constexpr size_t kMostGrowth = 4;
// The last steps of a window may be cut short, or turn out to be the start of a longer one.
constexpr size_t kStepsInDoubt = 2;
constexpr size_t kStepsPerBatch = 4096;
// A program may forget to end its ranges.
constexpr size_t kMostSlicesKeptOpen = 8192;

}  // namespace

ProcessStepBuilder::ProcessStepBuilder(const Header& header, Id process, CutOptions options, size_t events_per_window)
    : header_(header),
      process_(process),
      events_per_window_(events_per_window),
      cutter_(std::move(options)),
      writer_(process) {}

void ProcessStepBuilder::add(const SliceRow& row) {
  if (!known(row.duration)) {
    if (open_slices_.size() >= 2 * kMostSlicesKeptOpen) {
      for (const size_t old : std::span(open_slices_).first(kMostSlicesKeptOpen))
        events_.slices[old].end = events_.slices[old].start;
      open_slices_.erase(open_slices_.begin(), open_slices_.begin() + kMostSlicesKeptOpen);
    }
    open_slices_.push_back(events_.slices.size());
  }
  events_.slices.push_back(HostSlice::of(row, header_));
}

void ProcessStepBuilder::add(const WorkRow& row) {
  DeviceWork& work = events_.work.emplace_back(DeviceWork::of(row, header_));
  // It was queued for so long that its step is already stored, so it joins the next.
  work.launch = {std::max(work.launch.from, from_ns_), std::max(work.launch.to, from_ns_ + 1)};
}

void ProcessStepBuilder::end_slice(Id id, int64_t time_ns) {
  const auto open = std::find_if(open_slices_.rbegin(), open_slices_.rend(),
                                 [&](size_t position) { return events_.slices[position].id == id; });
  if (open == open_slices_.rend()) return;
  HostSlice& slice = events_.slices[*open];
  slice.end = std::max(slice.start, time_ns);
  open_slices_.erase(std::next(open).base());
}

// Work comes when it has run, which may be long after its launch. So the events are complete only up to the first
// launch whose work is still out, and a margin is left for other streams.
int64_t ProcessStepBuilder::complete_until_ns(bool is_forced) const {
  const std::vector<HostSlice>& slices = events_.slices;
  const std::vector<DeviceWork>& work = events_.work;
  const int64_t by_work_ns = work.empty() ? kUnknown : work[work.size() * 9 / 10].launch.from;
  if (slices.size() < work.size() / 8 || slices.empty()) return by_work_ns;
  const int64_t last_launch_ns = work.empty() ? from_ns_ : work.back().launch.to;
  const std::span<const HostSlice> later = events_.slices_starting_in({last_launch_ns});
  const auto awaited = std::ranges::find_if(later, &HostSlice::may_start_work);
  const int64_t by_slices_ns = slices[slices.size() * 9 / 10].start;
  if (awaited == later.end()) return by_slices_ns;
  const bool is_far_behind = work.size() < events_.size() / 16;
  const int64_t until_ns = std::min(by_slices_ns, is_far_behind ? awaited->start : by_work_ns);
  return is_forced ? std::max(until_ns, slices[slices.size() / 2].start) : until_ns;
}

// What runs on a stream before the first work with a launch was launched before the trace began.
void ProcessStepBuilder::begin_run() {
  std::map<int32_t, int64_t> first_launched_ns;  // by lane
  for (const DeviceWork& work : events_.work) {
    if (work.has_launch()) first_launched_ns.try_emplace(work.lane, work.start);
  }
  from_ns_ = std::min(events_.slices.empty() ? kForever : events_.slices[0].start,
                      events_.work.empty() ? kForever : events_.work[0].launch.from);
  for (DeviceWork& work : events_.work) {
    from_ns_ = std::min(from_ns_, work.start);
    const auto first = first_launched_ns.find(work.lane);
    if (!work.has_launch() && first != first_launched_ns.end() && work.start < first->second)
      work.launch = {kUnknown, kUnknown + 1};
  }
  events_.sort();
}

MeasuredStep ProcessStepBuilder::measure_until(StepMeasurer& measurer, int64_t time_ns, bool is_start_up) {
  MeasuredStep measured = measurer.measure({from_ns_, std::max(from_ns_, time_ns)}, is_start_up);
  from_ns_ = std::max(from_ns_, time_ns);
  if (unfinished_) measured.prepend(*unfinished_);
  unfinished_.reset();
  return measured;
}

void ProcessStepBuilder::add_gap(StepMeasurer& measurer, int64_t until_ns, Phase phase,
                                 std::vector<MeasuredStep>& batch) {
  if (steps_ == 0) phase = Phase::start_up;
  MeasuredStep& gap = batch.emplace_back(measure_until(measurer, until_ns, phase == Phase::start_up));
  for (Step& part : gap.parts) {
    part.activity = phase == Phase::pause && gap.traits.saves ? Phase::checkpoint : phase;
    part.kind = phase == Phase::start_up && has_started_ ? 1 : 0;
  }
  has_started_ = true;
}

void ProcessStepBuilder::write(const Database& database, std::span<MeasuredStep> batch) {
  classifier_.classify(batch);
  for (MeasuredStep& measured : batch) {
    for (int64_t position = 0; Step& part : measured.parts) {
      part.part = position++;
      writer_.add(database, part);
    }
  }
}

void ProcessStepBuilder::store(const Database& database, StepMeasurer& measurer, std::span<const HostStep> steps) {
  std::vector<MeasuredStep> batch;
  for (const HostStep& host : steps) {
    // Where nothing repeats, all that was launched is part of the one step.
    const bool is_whole_run = step_finders().at(host.finder).marking == Marking::none;
    const bool goes_on = unfinished_ && (is_whole_run || host.since_ns <= from_ns_);
    if (!has_started_ || (host.since_ns > from_ns_ && !goes_on)) add_gap(measurer, host.since_ns, Phase::pause, batch);
    int64_t backlog_ns = 0;
    for (const DeviceWork& work : events_.work_launched_in({kUnknown, steps_ == 0 ? from_ns_ : kUnknown}))
      backlog_ns = std::max(backlog_ns, work.end - from_ns_);
    MeasuredStep& step = batch.emplace_back(measure_until(measurer, host.time.to));
    step.traits.model = host.model;
    step.traits.signs_ns.at(static_cast<size_t>(WarmUp::earlier_work)) = backlog_ns;
    ++steps_;
    for (Step& part : step.parts) {
      part.number = steps_;
      part.activity = host.phase;
      part.finder = host.finder;
      part.marker = host.marker;
      part.tokens = host.tokens;
      if (step.traits.launches_graph && host.tokens > 0)
        part.padding = std::max<int64_t>(0, step.traits.rows - host.tokens);
    }
    if (batch.size() < kStepsPerBatch || steps.data() + steps.size() - &host < std::ssize(batch) / 2) continue;
    write(database, batch);
    batch.clear();
  }
  write(database, batch);
}

void ProcessStepBuilder::cut_window(const StepDatabases& databases, bool ends_run) {
  const Dictionary dictionary(databases.events);
  Roles roles(dictionary);
  events_.sort();
  events_.find_roles(roles);
  if (!known(from_ns_)) begin_run();
  const bool is_forced = events_.size() >= kMostGrowth * events_per_window_;
  const TimeRange time{from_ns_, ends_run ? header_.end_ns + 1 : std::max(from_ns_, complete_until_ns(is_forced))};
  const HostOutline outline(events_, time);
  Cut cut = cutter_.cut(outline, time, steps_ > 0, ends_run);
  for (HostStep& step : cut.steps) step.time.to = std::min(step.time.to, std::max(header_.end_ns, step.time.from));

  was_misled_ = was_misled_ || (trains_without_marks_ && cut.is_by_marks);
  if (!ends_run) {
    const size_t in_doubt = !cut.is_by_marks ? kStepsInDoubt : 0;
    cut.steps.resize(cut.steps.size() - std::min(cut.steps.size(), in_doubt));
    // The passes before the first optimiser step are not steps, though they repeat.
    const bool may_accumulate = !cutter_.has_marks() && std::ranges::any_of(outline.actions, &Action::is_backward);
    if (!is_forced && ((may_accumulate && !trains_without_marks_) || cut.steps.size() <= kStepsInDoubt))
      cut.steps.clear();
    trains_without_marks_ = trains_without_marks_ || (may_accumulate && !cut.steps.empty());
  }
  if (ends_run || is_forced || !cut.steps.empty()) {
    StepMeasurer measurer(events_, header_, process_, roles, ends_);
    store(databases.steps, measurer, cut.steps);
    std::vector<MeasuredStep> rest;
    if (ends_run) {
      end_run(measurer, outline, rest);
    } else if (cut.steps.empty()) {
      make_room(measurer, outline, std::min(cut.open_since_ns, time.to), cut.open_since_ns != kForever, rest);
    }
    write(databases.steps, rest);
  }
  forget_stored_events();
}

// No step has ended in the largest window.
void ProcessStepBuilder::make_room(StepMeasurer& measurer, const HostOutline& outline, int64_t until_ns,
                                   bool opens_a_step, std::vector<MeasuredStep>& batch) {
  if (!has_started_ || (opens_a_step && until_ns > from_ns_)) {
    const auto launch = std::ranges::find(outline.actions, Action::Type::work, &Action::type);
    const int64_t begin_ns = opens_a_step || launch == outline.actions.end() ? until_ns : launch->from;
    add_gap(measurer, begin_ns, Phase::pause, batch);
  }
  unfinished_ = measure_until(measurer, outline.time.to);
}

void ProcessStepBuilder::end_run(StepMeasurer& measurer, const HostOutline& outline, std::vector<MeasuredStep>& batch) {
  int64_t saved_ns = kUnknown;
  for (const Action& action : actions_in(outline.actions, {from_ns_})) {
    if (action.type == Action::Type::saving) saved_ns = std::min(action.to, header_.end_ns);
  }
  if (known(saved_ns)) add_gap(measurer, saved_ns, Phase::checkpoint, batch);
  add_gap(measurer, header_.end_ns, Phase::shutdown, batch);
}

void ProcessStepBuilder::forget_stored_events() {
  std::erase_if(events_.slices,
                [&](const HostSlice& slice) { return slice.start < from_ns_ && slice.end <= from_ns_; });
  std::erase_if(events_.work,
                [&](const DeviceWork& work) { return work.launch.from < from_ns_ && work.end <= from_ns_; });
  open_slices_.clear();
  for (size_t i = 0; i < events_.slices.size(); ++i) {
    if (events_.slices[i].end == kForever) open_slices_.push_back(i);
  }
  // Doubling keeps the work of trying again in proportion.
  const size_t most = kMostGrowth * events_per_window_;
  full_at_ = std::max({events_per_window_, std::min(2 * events_.size(), most), events_.size() + events_.size() / 4});
}

void ProcessStepBuilder::finish(const StepDatabases& databases) {
  if (!known(from_ns_) && events_.size() == 0) return;
  cut_window(databases, true);
  writer_.finish(databases.steps, header_);
}

}  // namespace ridgeline
