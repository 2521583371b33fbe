#include "analyzer/steps/recording_cost.h"

#include <algorithm>
#include <cmath>

#include "schemas/spool.h"

namespace ridgeline {
namespace {

// Most of the cost is in caches gone cold, so it follows the program's own time on the host at hand. A slice costs a
// share of the time until the next one, up to a number of launch calls.
struct Prices {
  double share;
  double most_of_call;
  double most_of_others;
};
constexpr Prices kOurs{0.4, 1.2, 1.2};
constexpr Prices kOthers{0.7, 0.6, 2.1};
constexpr int64_t kLongestLaunchNs = 100'000;

// Without tracing, launching a graph takes hardly longer than launching a kernel.
constexpr double kShareOfGraphLaunch = 0.9;
constexpr double kMostHostNsOfNode = 2000, kDeviceNsOfNode = 200;

bool has_a_cost(const HostSlice& slice) {
  const SliceKind kind = slice.role->kind;
  if (kind == SliceKind::overhead) return slice.role->name == spool::kReadingStack;
  return kind == SliceKind::op || kind == SliceKind::range || kind == SliceKind::generic || slice.may_start_work;
}

bool share_a_launch(const DeviceWork& a, const DeviceWork& b) {
  return a.has_launch() && a.launch.from == b.launch.from && a.launch_track == b.launch_track;
}

}  // namespace

RecordingCost::RecordingCost(const Events& events, const Header& header) : is_ours_(header.source == "recording") {
  std::vector<int64_t> launches;
  for (const HostSlice& slice : events.slices) {
    if (slice.role->call == CallRole::launch && slice.end != kForever) launches.push_back(slice.end - slice.start);
  }
  // A launch that had to wait for room in the queue says nothing of the host, and up to three in four may have.
  launch_ns_ = std::min({2 * quantile_of(launches, 0.25), lower_median(launches), kLongestLaunchNs});
}

double RecordingCost::cost_ns(const Events& events, std::span<const HostSlice> slices, const Step& step) const {
  const HostSlice& slice = slices.front();
  if (!has_a_cost(slice)) return 0;
  const auto length_ns = static_cast<double>(std::min(slice.end, step.host.to) - slice.start);
  if (slice.role->kind == SliceKind::overhead) return length_ns;
  if (slice.role->call == CallRole::graph_launch) {
    const auto nodes = static_cast<double>(events.work_launched_in({slice.start, slice.start + 1}).size());
    return std::min(kShareOfGraphLaunch * length_ns, nodes * kMostHostNsOfNode);
  }
  const auto next = std::find_if(slices.begin() + 1, slices.end(), has_a_cost);
  const Prices& prices = is_ours_ ? kOurs : kOthers;
  const double most = slice.role->kind == SliceKind::call ? prices.most_of_call : prices.most_of_others;
  return std::min(prices.share * static_cast<double>((next != slices.end() ? next->start : step.host.to) - slice.start),
                  most * static_cast<double>(launch_ns_));
}

double RecordingCost::host_ns(const Events& events, const Step& step) const {
  double ns = 0;
  int64_t loading_until_ns = kUnknown;
  for (auto rest = events.slices_starting_in(step.host); !rest.empty(); rest = rest.subspan(1)) {
    const HostSlice& slice = rest.front();
    if (slice.role->cause == IdleCause::data_loading) loading_until_ns = std::max(loading_until_ns, slice.end);
    if (slice.start >= loading_until_ns) ns += cost_ns(events, rest, step);
  }
  return ns;
}

// Follows how much earlier the host and the device would be without the cost. Work can start no earlier than its launch
// or the end of the work before it, and a wait can end no earlier than the device does.
int64_t RecordingCost::added_ns(const Events& events, const Step& step) const {
  double nodes_ns = 0;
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
      if (next != work.begin() && share_a_launch(*next, *std::prev(next))) {
        device_gain_ns += kDeviceNsOfNode;
        nodes_ns += kDeviceNsOfNode;
      }
      device_free_ns = std::max(device_free_ns, next->end);
    }
  };
  for (auto rest = events.slices_starting_in(step.host); !rest.empty(); rest = rest.subspan(1)) {
    const HostSlice& slice = rest.front();
    launch_until(slice.start);
    host_gain_ns += cost_ns(events, rest, step);
    if (slice.role->cause != IdleCause::synchronization || slice.end == kForever) continue;
    launch_until(slice.start + 1);
    if (device_free_ns <= slice.end)
      host_gain_ns = std::min(host_gain_ns + excess(device_free_ns, slice.start),
                              device_gain_ns + excess(slice.start, device_free_ns));
  }
  launch_until(kForever);
  const double gain_ns = std::min(host_gain_ns + excess(device_free_ns, step.host.to),
                                  device_gain_ns + excess(step.host.to, device_free_ns));
  const int64_t most_ns = std::min<int64_t>(step.ledger.dispatch_ns() + std::llround(nodes_ns), step.ledger.span_ns());
  return std::llround(std::min(gain_ns, static_cast<double>(most_ns)));
}

}  // namespace ridgeline
