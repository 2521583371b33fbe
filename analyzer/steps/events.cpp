#include "analyzer/steps/events.h"

#include <algorithm>
#include <tuple>

namespace ridgeline {

HostSlice HostSlice::of(const SliceRow& row, const Header& header) {
  return {.id = row.id,
          .start = row.start,
          .end = row.end(),
          .role = nullptr,
          .label = static_cast<int32_t>(row.label),
          .track = static_cast<int32_t>(header.lanes.at(row.lane).track),
          .has_gradients = row.numbers[kSequenceNumber] >= 0,
          .may_start_work = (row.flags & kMayStartWork) != 0};
}

DeviceWork DeviceWork::of(const WorkRow& row, const Header& header) {
  return {.launch = {launch_time(row), launch_time(row) + std::max<int64_t>(1, row.launch_duration)},
          .start = row.start,
          .end = row.end(),
          .running_ns = row.running_ns(),
          .bytes = value_or(row.bytes, 0),
          .role = nullptr,
          .capture = nullptr,
          .config = static_cast<int32_t>(row.config),
          .captured_path = static_cast<int32_t>(value_or(row.captured_path(), -1)),
          .lane = static_cast<int32_t>(row.lane),
          .stream = static_cast<int32_t>(header.lanes.at(row.lane).track),
          .device = static_cast<int32_t>(header.track_of(row.lane).device),
          .launch_track = static_cast<int32_t>(known(row.launch) ? header.lanes.at(row.launch_lane).track : -1),
          .trains = row.pass == Pass::backward || row.pass == Pass::optimizer,
          .compiles = row.pass == Pass::compilation};
}

void Events::sort() {
  // Ids follow the order in which slices were nested.
  const auto by_start = [](const HostSlice& each) { return std::pair(each.start, each.id); };
  if (!std::ranges::is_sorted(slices, {}, by_start)) std::ranges::sort(slices, {}, by_start);
  const auto by_launch = [](const DeviceWork& each) { return std::tuple(each.launch.from, each.start, each.lane); };
  if (!std::ranges::is_sorted(work, {}, by_launch)) std::ranges::sort(work, {}, by_launch);
}

void Events::find_roles(Roles& roles) {
  for (HostSlice& slice : slices) slice.role = &roles.of_label(slice.label);
  for (DeviceWork& each : work) {
    each.role = &roles.of_config(each.config);
    each.capture = each.captured_path >= 0 ? &roles.of_capture(each.captured_path) : nullptr;
  }
}

std::span<const HostSlice> Events::slices_starting_in(TimeRange starts) const {
  return part_in<HostSlice>(slices, starts, &HostSlice::start);
}

std::span<const DeviceWork> Events::work_launched_in(TimeRange launches) const {
  return part_in<DeviceWork>(work, launches, [](const DeviceWork& each) { return each.launch.from; });
}

int64_t quantile_of(std::vector<int64_t> values, double share) {
  if (values.empty()) return 0;
  const auto wanted = values.begin() + share_of(std::ssize(values) - 1, share);
  std::ranges::nth_element(values, wanted);
  return *wanted;
}

}  // namespace ridgeline
