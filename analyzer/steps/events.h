// A stretch of one process's events, with only what steps need of them.
#pragma once

#include <span>

#include "analyzer/steps/roles.h"
#include "analyzer/store/header.h"

namespace ridgeline {

struct HostSlice {
  static HostSlice of(const SliceRow& row, const Header& header);

  Id id;
  int64_t start;
  int64_t end;  // kForever until it is known
  const SliceRole* role;
  int32_t label;
  int32_t track;
  bool has_gradients;  // PyTorch numbers an operator only while they are on
  bool may_start_work;
};

// Work that has times.
struct DeviceWork {
  static DeviceWork of(const WorkRow& row, const Header& header);

  TimeRange launch;  // its own start, if the trace lacks the call
  int64_t start;
  int64_t end;
  int64_t running_ns;
  int64_t bytes;
  const WorkRole* role;
  const SliceRole* capture;  // null unless a graph replays it, and its operators are known
  int32_t config;
  int32_t captured_path;  // -1 for none
  int32_t lane;
  int32_t stream;
  int32_t device;
  int32_t launch_track;  // -1 if the trace lacks the call
  bool trains;
  bool compiles;

  [[nodiscard]] bool has_launch() const { return launch_track >= 0; }
};

struct Events {
  std::vector<HostSlice> slices;  // by start, each before those inside it
  std::vector<DeviceWork> work;   // by launch

  void sort();
  // Points every event at its role, which lasts as long as `roles`.
  void find_roles(Roles& roles);

  [[nodiscard]] size_t size() const { return slices.size() + work.size(); }
  [[nodiscard]] std::span<const HostSlice> slices_starting_in(TimeRange starts) const;
  [[nodiscard]] std::span<const DeviceWork> work_launched_in(TimeRange launches) const;
};

// The items whose times lie in the range. They are sorted by those times.
template <class Item, class Time>
std::span<const Item> part_in(std::span<const Item> items, TimeRange range, const Time& time_of) {
  const auto first = std::ranges::lower_bound(items, range.from, {}, time_of);
  return {first, std::ranges::lower_bound(first, items.end(), range.to, {}, time_of)};
}

// The value that has this share of the others below it; 0 if there is none.
int64_t quantile_of(std::vector<int64_t> values, double share);
inline int64_t lower_median(std::vector<int64_t> values) { return quantile_of(std::move(values), 0.5); }

constexpr int64_t share_of(int64_t whole, double share) {
  return static_cast<int64_t>(static_cast<double>(whole) * share);
}

}  // namespace ridgeline
