#include "analyzer/steps/recording_cost.h"

#include <algorithm>
#include <cmath>

#include "schemas/spool.h"

namespace ridgeline {
namespace {

// What recording one slice costs, in recorded launch calls.
struct Prices {
  double call;
  double op;
  double python_frame;
};
constexpr Prices kOurs{0.6, 0.09, 0};
constexpr Prices kOthers{0.6, 0.45, 0.1};
// More for the first of each name and shape in a step, which finds the caches cold.
constexpr double kPriceOfFirst = 0.6;
constexpr int64_t kLongestLaunchNs = 100'000;

}  // namespace

RecordingCost::RecordingCost(const Events& events, const Header& header) : is_ours_(header.source == "recording") {
  std::vector<int64_t> launches;
  for (const HostSlice& slice : events.slices) {
    if (slice.role->call == CallRole::launch && slice.end != kForever) launches.push_back(slice.end - slice.start);
  }
  // A launch that had to wait for room in the queue says nothing of the host, and up to three in four may have.
  launch_ns_ = std::min({2 * quantile_of(launches, 0.25), lower_median(launches), kLongestLaunchNs});
}

double RecordingCost::cost_ns(const HostSlice& slice) {
  const Prices& prices = is_ours_ ? kOurs : kOthers;
  const SliceRole& role = *slice.role;
  if (role.kind == SliceKind::overhead && role.name == spool::kReadingStack && slice.end != kForever)
    return static_cast<double>(slice.end - slice.start);
  const double price = role.kind == SliceKind::op || role.kind == SliceKind::range ? prices.op
                       : role.kind == SliceKind::generic                           ? prices.python_frame
                       : slice.may_start_work                                      ? prices.call
                                                                                   : 0;
  if (price == 0) return 0;
  if (role.variant >= last_steps_.size()) last_steps_.resize(role.variant + 1);
  const bool is_first = std::exchange(last_steps_[role.variant], steps_) != steps_;
  return (price + (is_first ? kPriceOfFirst : 0)) * static_cast<double>(launch_ns_);
}

double RecordingCost::host_ns(const Events& events, const Step& step) {
  ++steps_;
  double ns = 0;
  int64_t loading_until_ns = kUnknown;
  for (const HostSlice& slice : events.slices_starting_in(step.host)) {
    if (slice.role->cause == IdleCause::data_loading) loading_until_ns = std::max(loading_until_ns, slice.end);
    if (slice.start >= loading_until_ns) ns += cost_ns(slice);
  }
  return ns;
}

// Follows how much earlier the host and the device would be without the cost. Work can start no earlier than its launch
// or the end of the work before it, and a wait can end no earlier than the device does.
int64_t RecordingCost::added_ns(const Events& events, const Step& step) {
  ++steps_;
  double host_gain_ns = 0;
  double device_gain_ns = 0;
  int64_t device_free_ns = step.time.from;
  const auto excess = [](int64_t later_ns, int64_t earlier_ns) {
    return static_cast<double>(length_of({earlier_ns, later_ns}));
  };
  const std::span<const DeviceWork> work = events.work_launched_in(step.host);
  auto next = work.begin();
  const auto launch_until = [&](int64_t time_ns) {
    for (; next != work.end() && next->launch.from < time_ns; ++next) {
      if (next->device != step.device) continue;
      const int64_t launched_ns = std::min(next->launch.to, next->start);
      device_gain_ns = std::min(device_gain_ns + excess(launched_ns, device_free_ns),
                                host_gain_ns + excess(device_free_ns, launched_ns));
      device_free_ns = std::max(device_free_ns, next->end);
    }
  };
  for (const HostSlice& slice : events.slices_starting_in(step.host)) {
    launch_until(slice.start);
    host_gain_ns += cost_ns(slice);
    if (slice.role->cause != IdleCause::synchronization || slice.end == kForever) continue;
    launch_until(slice.start + 1);
    if (device_free_ns <= slice.end)
      host_gain_ns = std::min(host_gain_ns + excess(device_free_ns, slice.start),
                              device_gain_ns + excess(slice.start, device_free_ns));
  }
  launch_until(kForever);
  const double gain_ns = std::min(host_gain_ns + excess(device_free_ns, step.host.to),
                                  device_gain_ns + excess(step.host.to, device_free_ns));
  return std::llround(std::min(gain_ns, static_cast<double>(step.ledger.dispatch_ns())));
}

}  // namespace ridgeline
