#include "analyzer/timeline/glances.h"

#include "analyzer/base/text.h"
#include "analyzer/reports/words/idle_words.h"
#include "analyzer/reports/words/step_words.h"
#include "analyzer/table/for_people.h"
#include "analyzer/timeline/details_writer.h"
#include "analyzer/timeline/gaps.h"
#include "analyzer/timeline/ruler.h"
#include "analyzer/timeline/step_row.h"

namespace ridgeline {
namespace {

using GlanceLines = std::vector<std::string>;

GlanceLines glance(Timeline& timeline, const EventRef& event) {
  const Trace& trace = timeline.trace();
  const Subject subject = timeline.subject_of(event.lane, event.subject);
  const bool is_unfinished = !subject.is_work() && !known(row_of<SliceRow>(trace, event).duration);
  GlanceLines lines{
      timeline.short_name(subject),
      fmt::format("{} at {}", is_unfinished ? "Unfinished, begun" : format_duration(event.end - event.start),
                  exact_duration(event.start))};
  if (known(subject.label))
    lines.push_back((subject.is_work() ? trace.text(trace.label(subject.label).name) + " " : "") +
                    shapes_of(trace, subject.label));
  const Site site = timeline.site_of(subject);
  lines.insert(lines.end(), {site.module, site.place()});
  return lines;
}

GlanceLines glance(Timeline& timeline, const Step& step) {
  GlanceLines lines{title_of(step, timeline.trace().header()) + ": " + format_duration(step.ledger.span_ns())};
  if (const int64_t idle_ns = step.ledger[Account::idle]; known(step.device) && idle_ns > 0) {
    lines.push_back("The GPU is idle for " + format_share(idle_ns, step.ledger.span_ns()) + " of it.");
    if (step.lacks_host == 0) lines.push_back(causes_in_words(step.ledger.idle_by_cause, 3));
  }
  if (step.warm_up != WarmUp::none) lines.push_back("Warm-up: " + in_words(step.warm_up));
  return lines;
}

GlanceLines glance(Timeline& timeline, const PickedGap& gap) {
  const TrackNode& device = timeline.outline().tree.nodes.at(gap.node);
  GlanceLines lines{"Idle for " + format_duration(length_of(gap.time))};
  const IdleReasons all = reasons_in(timeline, device, gap.time);
  const IdleReasons here = reasons_in(timeline, device, {gap.at_ns, gap.at_ns + 1});
  if (all.idle.reasons.empty() || here.idle.reasons.empty()) return lines;
  const auto in_brief = [](const IdleReason& reason) {
    return name_and_place_in_words(reason) + (reason.is_named() ? ": " + in_words(reason.cause) : "");
  };
  const IdleReason& most = all.idle.reasons[0];
  if (all.time.to == gap.time.to)
    lines.push_back(format_share(std::llround(most.ns), length_of(gap.time)) + " " + in_brief(most));
  if (lines.size() == 1 || in_brief(here.idle.reasons[0]) != in_brief(most))
    lines.push_back("Here: " + in_brief(here.idle.reasons[0]));
  return lines;
}

GlanceLines glance(Timeline& /*timeline*/, const PickedPart& picked) {
  return {picked.part.name, format_duration(length_of(picked.part.time)) + " on the GPU"};
}

GlanceLines glance(Timeline& timeline, const TrackNode& counter, int64_t time_ns) {
  const std::optional<double> value = timeline.lanes().value_at(counter.lanes[0], time_ns);
  const bool is_sampled = !known(counter.validity) || timeline.lanes().value_at(counter.validity, time_ns) > 0;
  if (!value || !is_sampled || time_ns > timeline.outline().time.to) return {};
  return {counter.name, counter.in_words(*value) + " at " + exact_duration(time_ns)};
}

}  // namespace

std::vector<std::string> glance_at(Timeline& timeline, const Spot& spot) {
  constexpr size_t kLongestGlance = 100;
  const TrackNode& node = timeline.outline().tree.nodes.at(spot.node);
  if (node.kind == TrackNode::Kind::counter) return glance(timeline, node, spot.time_ns);
  const std::optional<Picked> picked = picked_at(timeline, spot);
  if (!picked) return {};
  GlanceLines lines = std::visit([&](const auto& each) { return glance(timeline, each); }, *picked);
  std::erase(lines, "");
  for (std::string& line : lines) line = fit_names({printable(line)}, kLongestGlance)[0];
  return lines;
}

}  // namespace ridgeline
