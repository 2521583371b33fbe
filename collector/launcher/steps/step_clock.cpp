#include "collector/launcher/steps/step_clock.h"

#include <fcntl.h>

#include <algorithm>

namespace ridgeline::launcher {
namespace {

using spool::BeatSource;
using spool::WantedBeats;
using Gate = spool::Beats::Gate;

constexpr int64_t kLookPeriodNs = 100'000'000;
// Of a PyTorch program, before its launches are heard: without any cheap beat, and with some that stay uneven.
constexpr int64_t kPatienceWithSilenceNs = 5'000'000'000, kPatienceWithUnevenNs = 15'000'000'000;
constexpr int64_t kPatienceOfUserNs = 20'000'000'000;
constexpr int64_t kPatienceWithFollowersNs = 2'000'000'000;

}  // namespace

StepClock::StepClock(WantedSteps wanted, spool::Control& control, fs::path spool_folder)
    : wanted_(wanted),
      control_(control),
      folder_(std::move(spool_folder)),
      has_run_from_start_(control.wanted_beats != WantedBeats::none) {
  control_.step_range = wanted.range;
  control_.wanted_beats = WantedBeats::cheap;
}

StepClock::~StepClock() {
  control_.wanted_beats = WantedBeats::none;
  for (const Choice& each : chosen_) each.process->beats().gate_key = 0, each.process->beats().gate = Gate::none;
  if (control_.is_gated_by_steps.exchange(false)) control_.open_capture_ranges = 0;
}

void StepClock::find_processes() {
  std::error_code ignored;
  // Workers come and go for as long as the wait lasts.
  std::erase_if(processes_, [&](const auto& each) {
    return !fs::exists("/proc" / each.first.stem(), ignored) && fs::remove(each.first, ignored);
  });
  for (fs::directory_iterator file(folder_, ignored); file != end(file); file.increment(ignored)) {
    if (file->path().extension() != spool::kBeatsExtension || processes_.contains(*file)) continue;
    Mapping mapping(open_file(*file, O_RDWR), true);
    if (mapping.bytes().size() == sizeof(spool::Beats)) processes_[*file].file = std::move(mapping);
  }
}

template <class Test>
bool StepClock::any_alive(const Test& test) const {
  return std::ranges::any_of(processes_, [&](const auto& process) {
    return std::ranges::any_of(process.second.rhythms,
                               [&](const auto& each) { return each.second.is_alive(now_ns_) && test(each.second); });
  });
}

bool StepClock::observes_pytorch() const {
  return (control_.loaded_collectors & spool::kTorchCollector) != 0 && control_.wants_operators != 0;
}

WantedBeats StepClock::beats_to_hear() const {
  if (wanted_.range != 0 || has_had_cheap_steps_ ||
      any_alive([](const Rhythm& each) { return each.source() <= BeatSource::xla_module; }))
    return WantedBeats::cheap;
  if (!observes_pytorch()) return WantedBeats::all;
  const bool has_hope =
      now_ns_ - value_or(at_work_since_ns_, now_ns_) < kPatienceWithSilenceNs || any_alive([&](const Rhythm& each) {
        return each.source() != BeatSource::launch && now_ns_ - each.first_ns() < kPatienceWithUnevenNs;
      });
  return has_hope ? WantedBeats::cheap : WantedBeats::all;
}

void StepClock::listen() {
  now_ns_ = spool::now_ns();
  for (auto& [path, process] : processes_) {
    for (const spool::Beats::Series& series : process.beats().series) {
      if (const uint64_t key = series.key; key != 0) process.rhythms[key].catch_up(series);
    }
  }
  if (now_ns_ < next_search_ns_ || !chosen_.empty()) return;
  next_search_ns_ = now_ns_ + kLookPeriodNs;
  find_processes();
  if (control_.loaded_collectors != 0) at_work_since_ns_ = value_or(at_work_since_ns_, now_ns_);
  has_had_cheap_steps_ = has_had_cheap_steps_ || (observes_pytorch() && any_alive([&](const Rhythm& each) {
                                                    return each.source() != BeatSource::launch &&
                                                           each.steady_pace(now_ns_, control_.last_load_ns);
                                                  }));
  control_.wanted_beats = beats_to_hear();
}

// Another rank has a series of the same source, and about the same pace.
std::optional<StepClock::Choice> StepClock::follower_in(Process& process, const Choice& leader) const {
  const int64_t period_ns = leader.pace.period_ns;
  std::optional<Choice> nearest;
  for (const auto& [key, rhythm] : process.rhythms) {
    const std::optional<Pace> pace = rhythm.pace_between(now_ns_ - leader.pace.beats * period_ns, now_ns_);
    if (!pace || rhythm.source() != leader.rhythm().source() ||
        2 * pace->beats < std::min<int64_t>(leader.pace.beats, 8))
      continue;
    const int64_t most_ns = nearest ? std::abs(nearest->pace.period_ns - period_ns) : period_ns / 2;
    if (std::abs(pace->period_ns - period_ns) < most_ns) nearest = {&process, key, *pace};
  }
  return nearest;
}

bool StepClock::choose_steady_steps() {
  if (now_ns_ < next_choice_ns_) return false;
  next_choice_ns_ = now_ns_ + kLookPeriodNs;
  // Of the lesser signs, the rarest is the outermost loop.
  const auto standing = [](const Choice& each) {
    return std::pair(std::min(each.rhythm().source(), BeatSource::other_range), -each.pace.period_ns);
  };
  std::optional<Choice> leader;
  for (auto& [path, process] : processes_) {
    for (const auto& [key, rhythm] : process.rhythms) {
      const std::optional<Pace> pace = rhythm.steady_pace(now_ns_, control_.last_load_ns);
      if (pace && (!leader || standing({&process, key, *pace}) < standing(*leader))) leader = {&process, key, *pace};
    }
  }
  if (!leader || any_alive([best = standing(*leader).first](const Rhythm& each) { return each.source() < best; }))
    return false;
  chosen_ = {*leader};
  for (auto& [path, process] : processes_) {
    if (&process == leader->process) continue;
    if (const std::optional<Choice> follower = follower_in(process, *leader)) chosen_.push_back(*follower);
  }
  return true;
}

bool StepClock::is_at_a_loss() const {
  return chosen_.empty() && now_ns_ - value_or(at_work_since_ns_, now_ns_) > kPatienceOfUserNs &&
         !any_alive([](const Rhythm& each) { return spool::marks_steps(each.source()); });
}

// Reports take a model's calls for steps, and a wait or a launch may be in the middle of one.
int64_t StepClock::turns_to_record() const {
  return wanted_.count + (observes_pytorch() && chosen_.front().rhythm().source() > BeatSource::other_range ? 1 : 0);
}

void StepClock::arm_gates() {
  // No process may have passed its count by the time that it is told.
  constexpr int64_t kNoticeNs = 20'000'000;
  listen();
  const Choice& leader = chosen_.front();
  const auto lead = static_cast<uint64_t>(1 + kNoticeNs / leader.pace.period_ns + (chosen_.size() > 1 ? 1 : 0));
  // Ranks that have counted from their first step agree on its number, however far one has run ahead.
  const bool share_counts = has_run_from_start_ && leader.rhythm().source() <= BeatSource::xla_module;
  const uint64_t furthest =
      std::ranges::max(chosen_, {}, [](const Choice& each) { return each.rhythm().count(); }).rhythm().count();
  control_.is_gated_by_steps = true;
  for (const Choice& each : chosen_) {
    spool::Beats& beats = each.process->beats();
    const uint64_t own = each.rhythm().count();
    beats.gate_count =
        (share_counts && furthest - own <= static_cast<uint64_t>(leader.pace.beats) ? furthest : own) + lead;
    beats.gate_steps = turns_to_record();
    beats.gate = Gate::armed;
    beats.gate_key = each.key;
  }
}

bool StepClock::has_recorded_steps() const {
  const auto is_done = [](const Choice& each) { return each.process->beats().gate == Gate::closed; };
  if (std::ranges::none_of(chosen_, is_done)) return false;
  // A process may have left the loop.
  return std::ranges::all_of(chosen_, [&](const Choice& each) {
    return is_done(each) || each.rhythm().silence_ns(now_ns_) > kPatienceWithFollowersNs + 3 * each.pace.period_ns;
  });
}

TimedSteps StepClock::timed_steps() const {
  const int64_t from_ns = control_.first_capture_ns;
  if (chosen_.empty() || !known(from_ns)) return {};
  const Choice& leader = chosen_.front();
  const bool is_over = control_.open_capture_ranges == 0;
  const int64_t to_ns = is_over ? control_.last_capture_end_ns.load() : now_ns_;
  const std::optional<Pace> recorded = leader.rhythm().pace_between(from_ns, to_ns);
  if (!recorded && !is_over) return {};
  // A few short steps can pass between two looks.
  return {leader.pace.beats, leader.pace.period_ns,
          recorded ? recorded->period_ns : (to_ns - from_ns) / turns_to_record()};
}

}  // namespace ridgeline::launcher
