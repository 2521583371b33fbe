#include "gui/state/view_state.h"

#include <numeric>

namespace ridgeline::gui {
namespace {

// An event narrower than the first share of the view is zoomed to the second.
constexpr int64_t kViewsPerNarrowestEvent = 400;
constexpr int64_t kViewsPerFoundEvent = 16;

// With a little of the steps on either side.
TimeRange first_view_of(const Outline& outline) {
  const TimeRange usual = outline.steps.usual_view().value_or(outline.time);
  return {usual.from - length_of(usual) / 50, usual.to + length_of(usual) / 50};
}

}  // namespace

ViewState::ViewState(Document& document)
    : document_(document), navigation_(document.outline().time, first_view_of(document.outline())) {
  connect(&document.worker(Purpose::details), &Worker::failed, this, &ViewState::details_changed);
}

void ViewState::set_range(const std::optional<TimeRange>& range, int64_t step) {
  if ((!range && !range_) || (step != 0 && step == step_)) return;
  range_ = range;
  step_ = step;
  if (const Step* picked = picked_ ? std::get_if<Step>(&*picked_) : nullptr;
      picked != nullptr && (!range || picked->run.from != range->from))
    select(std::nullopt);
  is_range_newer_ = true;
  Q_EMIT range_changed();
}

std::optional<EventRef> ViewState::selected() const {
  const EventRef* event = picked_ ? std::get_if<EventRef>(&*picked_) : nullptr;
  return event != nullptr ? std::optional(*event) : std::nullopt;
}

void ViewState::select(const std::optional<Picked>& picked) {
  is_range_newer_ = false;
  const EventRef* event = picked ? std::get_if<EventRef>(&*picked) : nullptr;
  if (event != nullptr ? *event == selected() : !picked && !picked_) return;
  picked_ = picked;
  details_ = nullptr;
  if (const Step* step = picked ? std::get_if<Step>(&*picked) : nullptr) set_range(step->run, step->number);
  Q_EMIT selection_changed();
  read_details();
}

void ViewState::go_to_step(Order order) {
  const int64_t from = document_.worker(Purpose::find).is_busy() && wanted_step_ != 0 ? wanted_step_ : step_;
  if (from != 0) return go_to_step(from + (order == Order::forward ? 1 : -1));
  document_.ask(
      Purpose::find,
      [view = navigation_.view()](Timeline& timeline) {
        const StepIndex& steps = timeline.outline().steps;
        const std::vector<StepRun> before = steps.runs_in(timeline.trace(), steps.main_process(), kUnknown,
                                                          {kUnknown + 1, std::midpoint(view.from, view.to)});
        const std::optional<Step> middle = steps.step_at(timeline.trace(), std::midpoint(view.from, view.to));
        int64_t number = middle ? middle->number : 0;
        for (auto run = before.rbegin(); number == 0 && run != before.rend(); ++run) number = run->last_number;
        return std::max<int64_t>(number, 1);
      },
      [this](int64_t number) { go_to_step(number); });
}

void ViewState::go_to_step(int64_t number, bool moves_view) {
  if (number < 1 || number > document_.outline().steps.step_count()) return;
  wanted_step_ = number;
  document_.ask(
      Purpose::find,
      [number](Timeline& timeline) { return timeline.outline().steps.step_numbered(timeline.trace(), number); },
      [this, moves_view](const std::optional<Step>& step) {
        constexpr int64_t kMostStepsInView = 30;
        wanted_step_ = 0;
        if (!step) return;
        select(*step);
        if (!moves_view) return;
        const int64_t length_ns = length_of(step->run);
        length_ns < navigation_.span_ns() / kMostStepsInView
            ? navigation_.jump_to({step->run.from - length_ns, step->run.to + length_ns})
            : navigation_.bring_into_view(step->run);
      });
}

void ViewState::compare_with(const Step& step) {
  const bool are_two_steps = step_ != 0 && step.is_step() && step.number != step_;
  if (are_two_steps) set_baseline({.step = step_});
  select(step);
  if (are_two_steps) Q_EMIT comparison_wanted();
}

void ViewState::read_details() {
  if (!picked_) {
    document_.worker(Purpose::details).cancel();
    Q_EMIT details_changed();
    return;
  }
  if (selected() && document_.outline().header.track_of(selected()->lane).kind == TrackKind::stream)
    work_out_roofline();
  document_.ask(
      Purpose::details,
      [request = DetailsRequest{*picked_, roofline_, document_.source().parent_path()}](Timeline& timeline) {
        return details_of(timeline, request);
      },
      [this](Details details) {
        details_ = std::make_shared<Details>(std::move(details));
        Q_EMIT details_changed();
      });
}

void ViewState::work_out_roofline() {
  if (std::exchange(has_asked_for_roofline_, true)) return;
  document_.ask(
      Purpose::roofline,
      [declared = document_.declared_work()](Timeline& timeline) {
        return roofline_of(Selection(timeline.trace(), {}), declared);
      },
      [this](Roofline roofline) {
        roofline_ = std::make_shared<Roofline>(std::move(roofline));
        read_details();
        Q_EMIT colours_changed();
      });
}

void ViewState::go_to(const EventRef& event) {
  select(event);
  const int64_t length_ns = event.end - event.start;
  if (length_ns > 0 && length_ns < navigation_.span_ns() / kViewsPerNarrowestEvent) {
    const int64_t margin_ns = length_ns * (kViewsPerFoundEvent - 1) / 2;
    navigation_.jump_to({event.start - margin_ns, event.end + margin_ns});
  } else {
    navigation_.bring_into_view({event.start, event.end});
  }
  Q_EMIT lane_wanted(event.lane);
}

void ViewState::go_to_match(Order order) {
  if (!highlight_) return;
  const TimeRange view = navigation_.view();
  const std::optional<EventRef> event = selected();
  const bool is_in_view = event && event->end >= view.from && event->start <= view.to;
  const EventRef from = is_in_view ? *event : EventRef{.start = order == Order::forward ? view.from : view.to + 1};
  document_.ask(
      Purpose::find,
      [wanted = highlight_, from, order](Timeline& timeline) { return next_match(timeline, *wanted, from, order); },
      [this](const std::optional<EventRef>& found) {
        if (found) go_to(*found);
      });
}

void ViewState::show_lane_of_match() {
  if (!highlight_ || document_.worker(Purpose::find).is_busy()) return;
  const TimeRange view = navigation_.view();
  document_.ask(
      Purpose::find,
      [wanted = highlight_, view](Timeline& timeline) {
        return next_match(timeline, *wanted, {.start = view.from}, Order::forward);
      },
      [this, view](const std::optional<EventRef>& found) {
        if (found && view.contains(found->start)) Q_EMIT lane_wanted(found->lane);
      });
}

void ViewState::go_along_lane(Order order) {
  if (!selected()) return;
  document_.ask(
      Purpose::find, [from = *selected(), order](Timeline& timeline) { return neighbour_of(timeline, from, order); },
      [this](const std::optional<EventRef>& found) {
        if (found) go_to(*found);
      });
}

void ViewState::set_highlight(std::shared_ptr<const Wanted> wanted) {
  if (wanted == highlight_) return;
  document_.worker(Purpose::find).cancel();
  highlight_ = std::move(wanted);
  Q_EMIT highlight_changed();
}

void ViewState::set_meeting(std::shared_ptr<const Meeting> meeting) {
  if (std::exchange(meeting_, std::move(meeting)) != meeting_) Q_EMIT selection_changed();
}

void ViewState::show_critical_path(bool shows) {
  if (std::exchange(shows_critical_path_, shows) != shows) Q_EMIT critical_path_toggled();
}

void ViewState::set_baseline(Baseline baseline) {
  baseline_ = std::move(baseline);
  Q_EMIT baseline_changed();
}

void ViewState::set_colouring(Colouring colouring) {
  colouring_ = colouring;
  if (colouring == Colouring::bound) work_out_roofline();
  Q_EMIT colours_changed();
}

std::optional<TimeRange> ViewState::selected_time() const {
  return picked_ && !(range_ && is_range_newer_) ? time_of(*picked_) : range_;
}

void ViewState::clear() {
  const bool is_only_range = (!picked_ || std::holds_alternative<Step>(*picked_)) && !highlight_ && !meeting_;
  if (is_only_range) set_range(std::nullopt);
  select(std::nullopt);
  set_highlight(nullptr);
  set_meeting(nullptr);
  Q_EMIT cleared();
}

}  // namespace ridgeline::gui
