#include "analyzer/timeline/timeline.h"

#include "analyzer/analysis/kernels/kernel_groups.h"
#include "analyzer/base/text.h"
#include "analyzer/query/selection.h"

namespace ridgeline {
namespace {

std::vector<int64_t> busy_ns_of_streams(const Trace& trace) {
  LaneReader reader(trace);
  std::vector<int64_t> busy_ns(trace.header().tracks.size());
  for (const Id lane : trace.lanes_where(
           [](const Lane& each, const Track& track) { return track.kind == TrackKind::stream && each.depth >= 0; })) {
    reader.for_each_span(lane, {}, kCoarsestLevel, [&](const Span& span) {
      accumulate(busy_ns[trace.header().lanes[lane].track], span.busy_ns);
    });
  }
  return busy_ns;
}

}  // namespace

Outline::Outline(const Trace& trace)
    : header(trace.header()),
      steps(trace),
      tree(track_tree(header, busy_ns_of_streams(trace), known(steps.main_process()))),
      awaited_passes(trace.awaited_passes()) {
  time.from = value_or(header.start_ns, 0);
  time.to = std::max(time.from + 1, header.end_ns);
  const TotalsMap<WorkTotals> work = Selection(trace, {}).work_totals(Medians::unneeded);
  for (const KernelGroup& group : group_kernels(trace, work, KernelGrouping::program)) {
    for (const auto& [config, device, path] : group.members.work) kernel_names[config] = group.short_name;
  }
}

Subject Timeline::subject_of(Id lane, SubjectCode code) const {
  const Track& track = trace_.header().track_of(lane);
  if (track.kind != TrackKind::stream) return {.label = code};
  return subject_of({config_in(code), track.device, path_in(code)});
}

Subject Timeline::subject_of(const PathKey& work) const {
  return {work.path > 0 ? trace_.operator_path(work.path)[0].operator_label : kUnknown, work.config, work.device,
          work.path};
}

std::string Timeline::full_name(const Subject& subject) const {
  return trace_.text(subject.is_work() ? trace_.config(subject.config).name : trace_.label(subject.label).name);
}

Site Timeline::site_of(const Subject& subject) const {
  return known(subject.label) ? trace_.site_of_label(subject.label) : trace_.site_of_path(subject.path);
}

std::string Timeline::short_name(const Subject& subject) const {
  const auto found = outline_->kernel_names.find(subject.config);
  return printable(found != outline_->kernel_names.end() ? found->second : full_name(subject));
}

}  // namespace ridgeline
