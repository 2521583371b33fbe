#include "analyzer/timeline/meetings.h"

#include "analyzer/analysis/ranks/waits.h"

namespace ridgeline {
namespace {

constexpr int64_t kMostEventsOfWholeRank = 200'000;
constexpr int64_t kStepsEachWay = 3;

}  // namespace

std::shared_ptr<const Meeting> meeting_of(Timeline& timeline, const EventRef& kernel) {
  const Trace& trace = timeline.trace();
  if (timeline.account_of(kernel.subject) != Account::communication || !has_several_ranks(trace)) return nullptr;
  const Outline& outline = timeline.outline();
  const Id process = outline.header.track_of(kernel.lane).process;
  const int64_t rank = outline.header.sources.at(outline.header.processes.at(process).source).rank;
  const auto steps_in = [&](TimeRange time) { return outline.steps.runs_in(trace, process, kUnknown, time); };
  TimeRange time;
  if (events_in(steps_in(outline.time), outline.time) > kMostEventsOfWholeRank) {
    const std::vector<StepRun> own = steps_in({kernel.start, kernel.start + 1});
    if (own.empty()) return nullptr;
    const int64_t reach_ns = std::min(length_of(own[0].step.run), kLargestTimeNs / kStepsEachWay) * kStepsEachWay;
    time = {kernel.start - reach_ns, kernel.end + reach_ns};
  }
  std::shared_ptr<const Meeting> found;
  waits_of(rank_results(trace, time, false), [&](std::string_view /*series*/, Meeting meeting) {
    const auto own = meeting.times.find(rank);
    if (own == meeting.times.end() || own->second.from != kernel.start || own->second.to != kernel.end) return;
    // A window cuts the ranks' series at different places, and a short one may then line up wrongly.
    const auto overlaps = [&](const auto& entry) { return length_of(intersection(entry.second, own->second)) > 0; };
    if (time.is_everything() || std::ranges::all_of(meeting.times, overlaps))
      found = std::make_shared<Meeting>(std::move(meeting));
  });
  return found;
}

}  // namespace ridgeline
