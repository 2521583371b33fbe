#include "analyzer/analysis/inspection/inspections.h"

#include "analyzer/analysis/inspection/counted_work.h"
#include "analyzer/analysis/inspection/diagnosis.h"
#include "analyzer/base/stable_sort.h"

namespace ridgeline {
namespace {

void add_counts(const Json& counts, InspectedKernel& kernel) {
  for (size_t i = 0; i < inspected::kCountNames.size(); ++i) {
    const Json value = member(counts, inspected::kCountNames.at(i));
    if (value.is_number() && value.get<double>() >= 0)
      kernel.counts[static_cast<inspected::Count>(i)] = value.get<double>();
  }
}

void add_stalls(const Json& stalls, InspectedKernel& kernel) {
  constexpr double kFewestSamples = 30;
  std::map<std::pair<std::string, int64_t>, std::map<std::string, double>> by_line;
  double all = 0;
  for (const Json& each : stalls) {
    const auto samples = static_cast<double>(std::max<int64_t>(number_of(member(each, "samples")), 0));
    by_line[{text_of(member(each, "file")), number_of(member(each, "line"))}][text_of(member(each, "stall"))] +=
        samples;
    all += samples;
  }
  if (all < kFewestSamples) return;
  kernel.lines.clear(), kernel.by_stall.clear();
  for (const auto& [place, by_stall] : by_line) {
    StalledLine line{place.first, place.second, 0,
                     std::ranges::max_element(by_stall, {}, [](const auto& each) { return each.second; })->first};
    for (const auto& [stall, samples] : by_stall) line.share += samples / all, kernel.by_stall[stall] += samples / all;
    if (!line.file.empty()) kernel.lines.push_back(std::move(line));
  }
  sort_stably(kernel.lines, std::greater{}, &StalledLine::share);
  // Writes are waited for at the closing brace, so the line that leads is another.
  if (kernel.lines.size() > 1 && kernel.lines[0].stall == "drain") std::swap(kernel.lines[0], kernel.lines[1]);
}

}  // namespace

bool holds_inspections(const Track& track) {
  return track.kind == TrackKind::overhead && track.name == inspected::kSliceName;
}

std::optional<WorkRow> launch_inspected_in(const Trace& trace, const SliceRow& slice, const Json& arguments) {
  const int64_t correlation = number_of(member(arguments, kInspectedLaunchKey));
  if (!known(correlation)) return std::nullopt;
  const Id process = trace.header().track_of(slice.lane).process;
  const std::vector<Id> streams = trace.lanes_where(
      [&](const Lane&, const Track& track) { return track.kind == TrackKind::stream && track.process == process; });
  std::optional<WorkRow> found;
  trace.scan<WorkRow>(streams, {slice.start, slice.start + value_or(slice.duration, 0) + 1}, [&](const WorkRow& work) {
    if (work.correlation == correlation && known(work.duration)) found = work;
  });
  return found;
}

bool was_inspected(const Header& header) { return std::ranges::any_of(header.tracks, holds_inspections); }

Inspections::Inspections(const Trace& trace) : header_(trace.header()) {
  std::map<std::pair<Id, int64_t>, InspectedKernel> kernels;  // by process and configuration
  const auto add = [&](const SliceRow& slice) {
    const Json found = parsed_json(with_numbers(trace.text(slice.arguments), slice.numbers));
    const int64_t configuration = number_of(member(found, "configuration"));
    const std::optional<WorkRow> work = launch_inspected_in(trace, slice, found);
    if (!work) return;
    if (!known(configuration)) return static_cast<void>(in_graphs_.insert(trace.config(work->config).name));
    InspectedKernel& kernel = kernels[{header_.track_of(slice.lane).process, configuration}];
    kernel.config = trace.config(work->config);
    kernel.device = header_.track_of(work->lane).device;
    kernel.usual_ns = static_cast<double>(work->duration);
    add_counts(member(found, "counts"), kernel);
    if (const Json stalls = member(found, "stalls"); stalls.is_array()) add_stalls(stalls, kernel);
  };
  trace.scan<SliceRow>(trace.lanes_where([](const Lane&, const Track& track) { return holds_inspections(track); }), {},
                       add);
  std::map<Id, Roofs> roofs;
  for (auto& [key, kernel] : kernels) {
    const Device& device = header_.devices.at(kernel.device);
    if (!roofs.contains(kernel.device)) roofs[kernel.device] = roofs_of(device);
    kernel.work = useful_work_of(kernel, roofs[kernel.device]);
    kernel.diagnosis = diagnose(kernel, roofs[kernel.device], device.properties);
    const Id name = kernel.config.name;
    by_name_.emplace(name, std::make_shared<InspectedKernel>(std::move(kernel)));
  }
}

std::shared_ptr<const InspectedKernel> Inspections::find(const Config& config, Id device, double mean_ns) const {
  const auto sizes_of = [](const LaunchShape& shape) {
    return std::tie(shape.grid, shape.block, shape.shared_bytes, shape.registers);
  };
  const auto distance = [&](const InspectedKernel& each) {
    return std::tuple(!inspected::are_alike(each.usual_ns, mean_ns), !each.work, std::abs(each.usual_ns - mean_ns));
  };
  std::shared_ptr<const InspectedKernel> nearest;
  for (auto [each, end] = by_name_.equal_range(config.name); each != end; ++each) {
    const InspectedKernel& kernel = *each->second;
    if (sizes_of(kernel.config.shape) == sizes_of(config.shape) &&
        header_.devices.at(kernel.device).name == header_.devices.at(device).name &&
        (nearest == nullptr || distance(kernel) < distance(*nearest)))
      nearest = each->second;
  }
  return nearest;
}

}  // namespace ridgeline
