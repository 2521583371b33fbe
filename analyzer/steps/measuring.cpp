#include "analyzer/steps/measuring.h"

#include <algorithm>

#include "analyzer/store/distribution.h"

namespace ridgeline {

void MeasuredStep::prepend(const MeasuredStep& earlier) {
  for (const Step& before : earlier.parts) {
    auto own = std::ranges::find(parts, before.device, &Step::device);
    if (own == parts.end() && !known(before.device)) own = parts.begin();
    if (own == parts.end()) {
      own = parts.insert(parts.end(), {.device = before.device, .time = {before.time.to, before.time.to}});
      own->run = parts[0].run;
      own->host = parts[0].host;
    }
    own->time.from = before.time.from;
    own->ledger.add(before.ledger);
    for (int64_t Step::* sum : {&Step::launches, &Step::gpu_ns, &Step::events, &Step::recording_ns})
      accumulate((*own).*sum, before.*sum);
  }
  for (Step& part : parts) {
    part.run.from = earlier.parts[0].run.from;
    part.host.from = earlier.parts[0].host.from;
    part.input_sizes = earlier.parts[0].input_sizes;
  }
  const StepTraits& more = earlier.traits;
  traits.names |= more.names;
  for (bool StepTraits::* any : {&StepTraits::trains, &StepTraits::loads_data, &StepTraits::enters_evaluation,
                                 &StepTraits::saves, &StepTraits::is_inspected})
    traits.*any = traits.*any || more.*any;
  traits.allocations += more.allocations;
  for (size_t i = 0; i < kWarmUpReasons; ++i) accumulate(traits.signs_ns.at(i), more.signs_ns.at(i));
}

StepMeasurer::StepMeasurer(const Events& events, const Header& header, Id process, Roles& roles, StepEnds& ends)
    : events_(events), roles_(roles), ends_(ends), accounts_(events), cost_(events, header) {
  for (const Track& track : header.tracks) {
    if (track.process == process && track.kind == TrackKind::stream) devices_.insert(track.device);
    lacks_host_ = lacks_host_ && (track.process != process || track.kind != TrackKind::thread);
  }
  if (devices_.empty()) devices_.insert(kUnknown);
}

void StepMeasurer::add_slices(std::span<const HostSlice> slices, MeasuredStep& measured, Step& step) {
  StepTraits& traits = measured.traits;
  std::array<int64_t, kWarmUpReasons> counted_until_ns{};
  counted_until_ns.fill(kUnknown);
  for (const HostSlice& slice : slices) {
    const SliceRole& role = *slice.role;
    if (role.cause == IdleCause::operators) traits.names.set(role.name_hash % traits.names.size());
    traits.trains = traits.trains || role.pass == Pass::backward || role.cue == Cue::optimizer_step;
    traits.loads_data = traits.loads_data || role.cause == IdleCause::data_loading;
    traits.enters_evaluation = traits.enters_evaluation || role.cue == Cue::evaluation;
    traits.saves = traits.saves || role.cue == Cue::saving;
    traits.is_inspected = traits.is_inspected || (role.is_inspection && slice.end > slice.start);
    if (traits.first_lookup.tokens == 0) traits.first_lookup = role.lookup;
    if (traits.rows == 0) traits.rows = role.rows;
    traits.launches_graph = traits.launches_graph || role.call == CallRole::graph_launch;
    if (step.input_sizes == 0 && role.shows_input_sizes) step.input_sizes = static_cast<int64_t>(roles_.sizes_of(role));
    traits.allocations += role.call == CallRole::allocation ? 1 : 0;
    const auto sign = static_cast<size_t>(role.call == CallRole::allocation ? WarmUp::first_allocations : role.warm_up);
    if (sign == 0) continue;
    const int64_t end_ns = std::min(slice.end, step.host.to);
    int64_t& until_ns = counted_until_ns.at(sign);
    accumulate(traits.signs_ns.at(sign), std::max<int64_t>(0, end_ns - std::max(until_ns, slice.start)));
    until_ns = std::max(until_ns, end_ns);
  }
}

void StepMeasurer::add_work(std::span<const DeviceWork> work, MeasuredStep& measured, Step& step) const {
  StepTraits& traits = measured.traits;
  const bool has_operators = traits.names.any();
  uint64_t sizes = 0;
  for (const DeviceWork& each : work) {
    if (!has_operators) traits.names.set(each.role->name_hash % traits.names.size());
    traits.trains = traits.trains || (each.trains && each.capture != nullptr);
    if (traits.first_lookup.tokens == 0 && each.capture != nullptr) traits.first_lookup = each.capture->lookup;
    if (traits.rows == 0 && each.capture != nullptr) traits.rows = each.capture->rows;
    const LaunchShape& shape = each.role->config.shape;
    uint64_t own = each.bytes;
    for (const int64_t size : known(shape.grid[0]) ? shape.grid : shape.global) own = combined_hash(own, size);
    sizes += own;
  }
  if (step.input_sizes == 0) step.input_sizes = static_cast<int64_t>(sizes);
}

// If a device's first work was queued for long, the device was busy with work from before the trace. A little on
// another stream may have slipped past that.
int64_t StepMeasurer::end_of_unseen_work(Id device) const {
  constexpr int64_t kLongestFirstLaunchNs = 5'000'000;
  constexpr int kFirstFew = 4;
  int64_t seen_until_ns = kUnknown;
  std::set<int32_t> streams;
  for (int seen = 0; const DeviceWork& each : events_.work) {
    if (each.device != device) continue;
    if (streams.insert(each.stream).second && each.has_launch() &&
        each.start - std::max(each.launch.to, seen_until_ns) > kLongestFirstLaunchNs)
      return each.start;
    if (++seen == kFirstFew) break;
    seen_until_ns = std::max(seen_until_ns, each.end);
  }
  return kUnknown;
}

MeasuredStep StepMeasurer::measure(TimeRange host, bool is_start_up) {
  const std::span<const HostSlice> slices = events_.slices_starting_in(host);
  const std::span<const DeviceWork> work = events_.work_launched_in(host);
  ends_.run_ns = value_or(ends_.run_ns, host.from);
  MeasuredStep measured;
  Step shared{.run = {ends_.run_ns, std::max(ends_.run_ns, host.to)},
              .host = host,
              .events = std::ssize(slices) + std::ssize(work),
              .lacks_host = lacks_host_ ? 1 : 0};
  add_slices(slices, measured, shared);
  add_work(work, measured, shared);
  for (const Id device : devices_) {
    int64_t& ended_ns = ends_.device_ns.try_emplace(device, shared.run.from).first->second;
    Step part = shared;
    part.device = device;
    part.time = {ended_ns, std::max(ended_ns, host.to)};
    for (const DeviceWork& each : work) {
      if (each.device != device) continue;
      ++part.launches;
      accumulate(part.gpu_ns, each.running_ns);
      if (!is_start_up) part.time.to = std::max(part.time.to, each.end);
    }
    if (is_start_up) part.time.to = std::max(part.time.to, end_of_unseen_work(device));
    ended_ns = part.time.to;
    if (part.launches == 0 && (!work.empty() || device != *devices_.begin())) continue;
    part.ledger = accounts_.ledger(device, part.time);
    part.recording_ns = cost_.added_ns(events_, part);
    shared.run.to = std::max(shared.run.to, part.time.to);
    measured.parts.push_back(part);
  }
  ends_.run_ns = shared.run.to;
  for (Step& part : measured.parts) part.run = shared.run;
  return measured;
}

}  // namespace ridgeline
