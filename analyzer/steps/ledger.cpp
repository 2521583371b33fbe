#include "analyzer/steps/ledger.h"

#include <algorithm>

#include "analyzer/store/distribution.h"

namespace ridgeline {
namespace {

template <class Stretch, class Visit>
void for_each_part(const std::vector<Stretch>& stretches, TimeRange time, const Visit& visit) {
  // The first stretch begins before all time.
  for (auto each = std::prev(std::ranges::upper_bound(stretches, time.from, {}, &Stretch::from));
       each != stretches.end() && each->from < time.to; ++each) {
    const TimeRange part{std::max(each->from, time.from),
                         each + 1 != stretches.end() ? std::min((each + 1)->from, time.to) : time.to};
    if (part.from < part.to) visit(*each, part);
  }
}

// Where things of several kinds overlap, the first kind wins. `changed(time, kind)` gets `kKinds` when none is left.
template <size_t kKinds>
class Precedence {
 public:
  template <class Changed>
  void advance_to(int64_t time_ns, const Changed& changed) {
    while (leader_ < kKinds && ends_[leader_] <= time_ns) {
      const int64_t ended_ns = ends_[leader_];
      while (leader_ < kKinds && ends_[leader_] <= ended_ns) ++leader_;
      changed(ended_ns, leader_);
    }
  }
  template <class Changed>
  void add(size_t kind, int64_t start_ns, int64_t end_ns, const Changed& changed) {
    advance_to(start_ns, changed);
    ends_[kind] = std::max(ends_[kind], end_ns);
    if (kind < leader_) changed(start_ns, leader_ = kind);
  }

 private:
  std::vector<int64_t> ends_ = std::vector<int64_t>(kKinds, kUnknown);
  size_t leader_ = kKinds;
};

}  // namespace

void Ledger::add(const Ledger& other) {
  for (size_t i = 0; i < accounts.size(); ++i) accumulate(accounts.at(i), other.accounts.at(i));
  for (size_t i = 0; i < idle_by_cause.size(); ++i) accumulate(idle_by_cause.at(i), other.idle_by_cause.at(i));
}

void Ledger::add_idle(IdleCause cause, int64_t ns) {
  accumulate(accounts.at(static_cast<size_t>(Account::idle)), ns);
  accumulate(idle_by_cause.at(static_cast<size_t>(cause)), ns);
}

Accounts::Accounts(const Events& events) {
  follow_threads(events);
  std::map<Id, std::vector<const DeviceWork*>> by_device;
  for (const DeviceWork& work : events.work) by_device[work.device].push_back(&work);
  for (auto& [device, work] : by_device) follow_device(device, std::move(work));
}

void Accounts::follow_threads(const Events& events) {
  using Sweep = Precedence<static_cast<size_t>(IdleCause::host_other)>;
  std::unordered_map<Id, std::pair<Sweep, std::vector<HostStretch>*>> sweeps;
  const auto note_in = [](std::vector<HostStretch>* stretches) {
    return [=](int64_t time_ns, size_t cause) { stretches->push_back({time_ns, static_cast<IdleCause>(cause)}); };
  };
  const auto follow = [&](Id track, const HostSlice& slice) {
    auto& [sweep, stretches] = sweeps[track];
    if (stretches == nullptr) stretches = &(threads_[track] = {{kUnknown, IdleCause::host_other}});
    sweep.add(static_cast<size_t>(slice.role->cause), slice.start, slice.end, note_in(stretches));
  };
  const bool needs_all = events.work.empty() || !std::ranges::all_of(events.work, &DeviceWork::has_launch);
  for (const HostSlice& slice : events.slices) {
    if (slice.role->cause == IdleCause::host_other) continue;
    follow(slice.track, slice);
    if (needs_all) follow(kUnknown, slice);
  }
  for (auto& [track, thread] : sweeps) thread.first.advance_to(kForever, note_in(thread.second));
}

void Accounts::follow_device(Id device, std::vector<const DeviceWork*> work) {
  // Ties stay in the order of the launches.
  const auto order = [](const DeviceWork* each) { return std::pair(each->start, each); };
  if (!std::ranges::is_sorted(work, {}, order)) std::ranges::sort(work, {}, order);
  std::vector<DeviceStretch>& stretches = devices_[device] = {{kUnknown, Account::idle, work.front()}};
  Precedence<static_cast<size_t>(Account::idle)> sweep;
  const DeviceWork* next = nullptr;
  const auto note = [&](int64_t time_ns, size_t account) {
    stretches.push_back({time_ns, static_cast<Account>(account), next});
  };
  for (const DeviceWork* each : work) {
    next = each;
    sweep.add(static_cast<size_t>(each->role->account), each->start, each->end, note);
  }
  sweep.advance_to(kForever, note);
}

TimeByCause Accounts::host_time(Id track, TimeRange time) const {
  static const std::vector<HostStretch> kUnseen{{kUnknown, IdleCause::host_other}};
  const auto found = threads_.find(track);
  TimeByCause times{};
  for_each_part(found != threads_.end() ? found->second : kUnseen, time,
                [&](const HostStretch& stretch, TimeRange part) {
                  times.at(static_cast<size_t>(stretch.cause)) += part.to - part.from;
                });
  return times;
}

std::pair<Id, TimeRange> Accounts::wait_for_host(const DeviceStretch& stretch, TimeRange time) {
  const DeviceWork* next = stretch.next;
  const bool has_launch = next != nullptr && next->has_launch();
  const bool is_ahead = has_launch && next->start >= time.to;
  return {has_launch ? next->launch_track : kUnknown,
          {time.from, is_ahead ? std::clamp(next->launch.to, time.from, time.to) : time.to}};
}

void Accounts::add_idle(const DeviceStretch& stretch, TimeRange time, Ledger& ledger) const {
  const auto [track, unlaunched] = wait_for_host(stretch, time);
  if (unlaunched.to > time.from) {
    const TimeByCause host = host_time(track, unlaunched);
    for (size_t i = 0; i < host.size(); ++i) ledger.idle_by_cause[i] += host[i];
  }
  ledger.idle_by_cause.at(static_cast<size_t>(IdleCause::device_gap)) += time.to - unlaunched.to;
}

const std::vector<Accounts::DeviceStretch>& Accounts::stretches_of(Id device) const {
  static const std::vector<DeviceStretch> kUnused{{kUnknown, Account::idle, nullptr}};
  const auto found = devices_.find(device);
  return found != devices_.end() ? found->second : kUnused;
}

std::vector<std::pair<Id, TimeRange>> Accounts::waits_for_host(Id device, TimeRange time) const {
  std::vector<std::pair<Id, TimeRange>> waits;
  for_each_part(stretches_of(device), time, [&](const DeviceStretch& stretch, TimeRange part) {
    if (stretch.account == Account::idle) waits.push_back(wait_for_host(stretch, part));
  });
  return waits;
}

Ledger Accounts::ledger(Id device, TimeRange time) const {
  Ledger ledger;
  for_each_part(stretches_of(device), time, [&](const DeviceStretch& stretch, TimeRange part) {
    ledger.accounts.at(static_cast<size_t>(stretch.account)) += part.to - part.from;
    if (stretch.account == Account::idle) add_idle(stretch, part, ledger);
  });
  return ledger;
}

int64_t Accounts::busy_ns(Id device, TimeRange time) const {
  int64_t busy = 0;
  for_each_part(stretches_of(device), time, [&](const DeviceStretch& stretch, TimeRange part) {
    busy += stretch.account != Account::idle ? part.to - part.from : 0;
  });
  return busy;
}

}  // namespace ridgeline
