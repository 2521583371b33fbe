// The details of a time in which a device is idle.
#include <ranges>

#include "analyzer/base/stable_sort.h"
#include "analyzer/base/text.h"
#include "analyzer/reports/words/idle_words.h"
#include "analyzer/reports/words/step_words.h"
#include "analyzer/timeline/details_writer.h"
#include "analyzer/timeline/gaps.h"

namespace ridgeline {
namespace {

constexpr size_t kMostReasons = 5;
constexpr double kLeastShareOfGap = 0.02;

std::string reason_in_words(const IdleReason& reason) {
  std::string text = name_and_place_in_words(reason);
  if (reason.is_named()) text += ": " + in_words(reason.cause);
  if (reason.thread == "worker") text += ", in a worker";
  if (!reason.leaf.empty() && reason.leaf != name_in_words(reason)) text += ", mostly in " + reason.leaf;
  return text;
}

void add_reasons(const IdleReasons& found, TimeRange gap, DetailsWriter& out) {
  // Some differ only in their thread's state.
  std::vector<IdleReason> reasons;
  for (const IdleReason& reason : found.idle.reasons) {
    const auto same = std::ranges::find(reasons, reason_in_words(reason), reason_in_words);
    same != reasons.end() ? static_cast<void>(same->ns += reason.ns) : reasons.push_back(reason);
  }
  sort_stably(reasons, std::greater{}, &IdleReason::ns);
  if (reasons.empty()) return out.add({}, kNoHost);
  if (found.time.to < gap.to)
    out.add({}, "These are the reasons for its first " + format_duration(length_of(found.time)) + ".");
  for (const IdleReason& reason : std::span(reasons).first(std::min(reasons.size(), kMostReasons))) {
    if (reason.ns < kLeastShareOfGap * found.idle.ns && &reason != reasons.data()) break;
    const std::vector<SliceRow> open =
        known(reason.track) ? slices_open_at(out.timeline, reason.track, reason.seen_at_ns) : std::vector<SliceRow>();
    const std::optional<EventRef> seen =
        open.empty() ? std::nullopt : std::optional(event_of(open.back(), out.trace.header()));
    out.add(format_duration(reason.ns), reason_in_words(reason), seen, reason.cause);
    if (!out.details.child) out.details.child = seen;
    out.show_source(reason.site);
  }
}

void add_host_stack(Id thread, int64_t time_ns, DetailsWriter& out) {
  const Header& header = out.trace.header();
  out.begin("The launching thread at this moment, from the innermost");
  Site site;
  const std::vector<SliceRow> open = slices_open_at(out.timeline, thread, time_ns);
  for (const SliceRow& slice : std::views::reverse(open)) {
    out.add_link(known(slice.duration) ? format_duration(slice.duration) : "unfinished", event_of(slice, header));
    if (site.stack.empty()) site = out.trace.site_of_label(slice.label);
  }
  const auto samples = std::ranges::find_if(header.tracks, [&](const Track& track) {
    return track.kind == TrackKind::samples && track.process == header.tracks[thread].process &&
           track.number == header.tracks[thread].number;
  });
  if (samples != header.tracks.end()) {
    for (const SliceRow& sample : slices_open_at(out.timeline, samples - header.tracks.begin(), time_ns)) {
      if (const Site sampled = out.trace.site_of_label(sample.label); !sampled.stack.empty()) site = sampled;
    }
  }
  out.add_stack(site);
}

}  // namespace

void describe(const PickedGap& gap, DetailsWriter& writer) {
  const TrackNode& device = writer.timeline.outline().tree.nodes.at(gap.node);
  writer.details.title = "Idle for " + format_duration(length_of(gap.time));
  add_reasons(reasons_in(writer.timeline, device, gap.time), gap.time, writer);
  const std::optional<WorkRow> next = work_from(writer.timeline, device, gap.time.to);
  if (!next) return;
  writer.details.launch_or_work = launch_of(writer.timeline, *next);
  if (known(next->launch)) writer.details.arrows.push_back(arrow_to(*next));
  writer.add_link("Ended by", event_of(*next));
  if (writer.details.launch_or_work) {
    const std::string owner =
        known(next->op_label) ? " in " + writer.trace.text(writer.trace.label(next->op_label).name) : "";
    writer.add("Its launch", writer.timeline.short_name(*writer.details.launch_or_work) + owner,
               writer.details.launch_or_work);
    add_host_stack(writer.trace.header().lanes[next->launch_lane].track, gap.at_ns, writer);
  }
}

}  // namespace ridgeline
