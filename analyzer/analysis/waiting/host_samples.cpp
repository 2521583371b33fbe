#include "analyzer/analysis/waiting/host_samples.h"

#include <numeric>
#include <set>

namespace ridgeline {
namespace {

// A worker has the rank of the process that it serves, and no GPU.
std::vector<Id> lanes_of_samples(const Trace& trace, Id process) {
  const Header& header = trace.header();
  std::set<Id> with_gpu;
  for (const Track& track : header.tracks) {
    if (track.kind == TrackKind::stream) with_gpu.insert(track.process);
  }
  return trace.lanes_where([&](const Lane& lane, const Track& track) {
    return track.kind == TrackKind::samples && lane.depth == 0 &&
           (track.process == process ||
            (!with_gpu.contains(track.process) &&
             header.processes.at(track.process).source == header.processes.at(process).source));
  });
}

HostSample sample_with(const Trace& trace, Id id) {
  const Label label = trace.label(id);
  HostSample sample{id,
                    trace.text(label.name),
                    trace.text(label.domain),
                    trace.text(label.category),
                    trace.site_of_label(id),
                    label.role == CallRole::wait};
  // One without a function of the user's is named after its leaf.
  if (sample.site.stack.empty()) sample.function.clear();
  return sample;
}

}  // namespace

HostSamples::HostSamples(const Trace& trace, Id process, TimeRange time) : header_(trace.header()), process_(process) {
  const auto add = [&](const SliceRow& row) {
    const auto [sample, is_new] = by_label_.try_emplace(row.label);
    if (is_new) sample->second = sample_with(trace, row.label);
    by_track_[header_.lanes.at(row.lane).track].push_back(
        {{row.start, row.end()}, &sample->second, row.numbers[kGilHolder]});
  };
  const std::vector<Id> lanes = lanes_of_samples(trace, process);
  trace.scan_last_before<SliceRow>(lanes, time.from, add);
  trace.scan<SliceRow>(lanes, time, add);
  for (const auto& [track, stretches] : by_track_) {
    if (header_.tracks[track].process == process) own_tracks_[header_.tracks[track].number] = track;
  }
}

void HostSamples::for_each(Id thread, TimeRange time, const Visit& visit, TimeRange activity) const {
  const auto lies_inside = [&](const Stretch& stretch) {
    constexpr int64_t kLongestSpillNs = 1'500'000;
    const int64_t ns = length_of({std::max(stretch.time.from, activity.from), std::min(stretch.time.to, activity.to)});
    return 2 * ns >= length_of(stretch.time) || ns > kLongestSpillNs;
  };
  const auto own = own_tracks_.find(known(thread) ? header_.tracks.at(thread).number : header_.processes[process_].pid);
  if (own != own_tracks_.end()) {
    const std::vector<Stretch>& stretches = by_track_.at(own->second);
    auto each = std::ranges::upper_bound(stretches, time.from, {}, [](const Stretch& one) { return one.time.to; });
    for (; each != stretches.end() && each->time.from < time.to; ++each) {
      if (each->time.from > time.from) visit(nullptr, thread, {time.from, each->time.from});
      const TimeRange part{std::max(time.from, each->time.from), std::min(time.to, each->time.to)};
      const bool spills_in = each->time.from < activity.from;
      const bool has_neighbour = spills_in ? each + 1 != stretches.end() : each != stretches.begin();
      const auto neighbour = has_neighbour ? each + (spills_in ? 1 : -1) : each;
      if (part.from < part.to)
        visit((!lies_inside(*each) && lies_inside(*neighbour) ? neighbour : each)->sample, own->second, part);
      time.from = std::max(time.from, part.to);
    }
  }
  if (time.from < time.to) visit(nullptr, thread, time);
}

const HostSamples::Stretch* HostSamples::stretch_at(Id track, int64_t time_ns) const {
  const std::vector<Stretch>& stretches = by_track_.at(track);
  const auto found = std::ranges::upper_bound(stretches, time_ns, {}, [](const Stretch& one) { return one.time.to; });
  return found != stretches.end() && found->time.from <= time_ns ? &*found : nullptr;
}

HostSamples::AtWork HostSamples::at_work(int64_t time_ns, bool in_workers) const {
  AtWork running, asleep;
  for (const auto& [track, stretches] : by_track_) {
    const Stretch* each =
        (header_.tracks[track].process != process_) == in_workers ? stretch_at(track, time_ns) : nullptr;
    if (each == nullptr || each->sample->waits_for_others) continue;
    const bool is_blocked = each->sample->is(ThreadState::blocked);
    if (!is_blocked) running.emplace_back(each->sample, track);
    if (is_blocked && !each->sample->function.empty()) asleep.emplace_back(each->sample, track);
  }
  return running.empty() ? asleep : running;
}

HostSamples::AtWork HostSamples::holder_of_gil(Id waiting_track, int64_t time_ns) const {
  const Stretch* waiting = stretch_at(waiting_track, time_ns);
  const auto holder = waiting != nullptr ? own_tracks_.find(waiting->gil_holder) : own_tracks_.end();
  const Stretch* holding = holder != own_tracks_.end() ? stretch_at(holder->second, time_ns) : nullptr;
  return holding != nullptr ? AtWork{{holding->sample, holder->second}} : AtWork{};
}

// A thread that ends something just as the wait ends has probably ended it, and the more so the rarer that is.
Id HostSamples::waker_of(Id waiting_track, int64_t time_ns) const {
  constexpr int64_t kSlackNs = 1'500'000;
  const Stretch* waiting = stretch_at(waiting_track, time_ns);
  std::pair<int64_t, Id> likeliest{0, kUnknown};
  for (const auto& [tid, track] : own_tracks_) {
    if (waiting == nullptr || track == waiting_track) continue;
    const std::vector<Stretch>& stretches = by_track_.at(track);
    const auto last = std::ranges::upper_bound(stretches, waiting->time.to + kSlackNs, {},
                                               [](const Stretch& one) { return one.time.to; });
    for (auto each = last; each != stretches.begin() && each[-1].time.to > waiting->time.to - kSlackNs;) {
      --each;
      const bool goes_on =
          each + 1 == stretches.end() || (each[1].sample->function == each->sample->function &&
                                          !each[1].sample->waits_for_others && !each->sample->is(ThreadState::blocked));
      if (each->sample->waits_for_others || goes_on) continue;
      auto first = each;
      while (!each->sample->is(ThreadState::blocked) && first != stretches.begin() &&
             first->time.from > waiting->time.from && first[-1].sample->function == each->sample->function &&
             !first[-1].sample->waits_for_others)
        --first;
      likeliest = std::max(likeliest, {each->time.to - first->time.from, track});
    }
  }
  return likeliest.second;
}

void HostSamples::follow(Id thread, TimeRange time, TimeRange activity, bool awaits_workers,
                         const VisitAwaited& visit) const {
  constexpr int64_t kLongestPartNs = 1'000'000;
  constexpr int64_t kMostParts = 1000;
  const auto follow_one = [&](const HostSample* sample, Id track, TimeRange whole) {
    if (sample == nullptr || !sample->waits_for_others) return visit(sample, track, whole, nullptr);
    const bool needs_the_gil = sample->is(ThreadState::gil);
    const Id waker = needs_the_gil || awaits_workers ? kUnknown : waker_of(track, std::midpoint(whole.from, whole.to));
    const int64_t part_ns = std::max(kLongestPartNs, length_of(whole) / kMostParts);
    for (int64_t from = whole.from; from < whole.to; from += part_ns) {
      const int64_t ns = std::min(part_ns, whole.to - from), middle = from + ns / 2;
      AtWork others = needs_the_gil ? holder_of_gil(track, middle) : at_work(middle, awaits_workers);
      if (const Stretch* awaited = known(waker) ? stretch_at(waker, middle) : nullptr;
          awaited != nullptr && !awaited->sample->waits_for_others)
        others = {{awaited->sample, waker}};
      if (others.empty() && !needs_the_gil) others = at_work(middle, !awaits_workers);
      if (others.empty()) visit(sample, track, {from, from + ns}, nullptr);
      for (int64_t i = 0; const auto& [other, its_track] : others) {
        visit(other, its_track, {from + ns * i / std::ssize(others), from + ns * (i + 1) / std::ssize(others)}, sample);
        ++i;
      }
    }
  };
  for_each(thread, time, follow_one, activity);
}

void HostSamples::for_each_at_work(Id track, TimeRange time,
                                   const std::function<void(const HostSample&, int64_t)>& visit) const {
  const std::vector<Stretch>& stretches = by_track_.at(track);
  for (auto each = std::ranges::upper_bound(stretches, time.from, {}, [](const Stretch& one) { return one.time.to; });
       each != stretches.end() && each->time.from < time.to; ++each) {
    if (!each->sample->waits_for_others)
      visit(*each->sample, std::min(time.to, each->time.to) - std::max(time.from, each->time.from));
  }
}

std::vector<Id> HostSamples::workers() const {
  std::vector<Id> tracks;
  for (const auto& [id, stretches] : by_track_) {
    const Track& track = header_.tracks[id];
    if (track.process != process_ && track.number == header_.processes[track.process].pid) tracks.push_back(id);
  }
  return tracks;
}

std::vector<std::string> limits_of_samples(const Header& header) {
  std::set<std::string> limits;
  for (const Track& track : header.tracks) {
    if (track.kind == TrackKind::samples && !track.name.empty()) limits.insert(track.name);
  }
  return {limits.begin(), limits.end()};
}

bool has_host_samples(const Header& header) {
  return std::ranges::count(header.tracks, TrackKind::samples, &Track::kind) > 0;
}

}  // namespace ridgeline
