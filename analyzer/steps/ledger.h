// Gives each nanosecond of a step to one account. docs/steps.md defines them.
#pragma once

#include <map>

#include "analyzer/steps/events.h"

namespace ridgeline {

// What each thread and each device was doing, at any time. It points into the events.
class Accounts {
 public:
  explicit Accounts(const Events& events);

  // For a device that is unknown, all of it is idle.
  [[nodiscard]] Ledger ledger(Id device, TimeRange time) const;
  [[nodiscard]] int64_t busy_ns(Id device, TimeRange time) const;
  // The idle times before work has been launched, each with the thread that launches it, if that is known.
  [[nodiscard]] std::vector<std::pair<Id, TimeRange>> waits_for_host(Id device, TimeRange time) const;
  // An unknown track stands for all of them, if some work has no launch or there is none.
  [[nodiscard]] TimeByCause host_time(Id track, TimeRange time) const;

 private:
  // Each lasts until the next.
  struct HostStretch {
    int64_t from;
    IdleCause cause;
  };
  struct DeviceStretch {
    int64_t from;
    Account account;
    const DeviceWork* next;  // while idle: the work that ends it, or the last before it if there is none
  };

  void follow_threads(const Events& events);
  void follow_device(Id device, std::vector<const DeviceWork*> work);
  [[nodiscard]] const std::vector<DeviceStretch>& stretches_of(Id device) const;
  static std::pair<Id, TimeRange> wait_for_host(const DeviceStretch& stretch, TimeRange time);
  void add_idle(const DeviceStretch& stretch, TimeRange time, Ledger& ledger) const;

  std::map<Id, std::vector<HostStretch>> threads_;
  std::map<Id, std::vector<DeviceStretch>> devices_;
};

}  // namespace ridgeline
