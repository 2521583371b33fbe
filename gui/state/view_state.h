// What the user has chosen, in one place, so that every pane agrees.
#pragma once

#include "analyzer/timeline/details.h"
#include "analyzer/timeline/search.h"
#include "gui/state/baseline.h"
#include "gui/state/document.h"
#include "gui/state/navigation.h"

namespace ridgeline::gui {

enum class Colouring { name, bound };

class ViewState : public QObject {
  Q_OBJECT

 public:
  explicit ViewState(Document& document);

  [[nodiscard]] Document& document() const { return document_; }
  Navigation& navigation() { return navigation_; }

  // The time that the tables are about.
  [[nodiscard]] const std::optional<TimeRange>& range() const { return range_; }
  // The number of the step that the range is; 0 if it is none.
  [[nodiscard]] int64_t step() const { return step_; }
  void set_range(const std::optional<TimeRange>& range, int64_t step = 0);

  [[nodiscard]] const std::optional<Picked>& picked() const { return picked_; }
  // If that is an event.
  [[nodiscard]] std::optional<EventRef> selected() const;
  // Null until they have been read.
  [[nodiscard]] const std::shared_ptr<const Details>& details() const { return details_; }
  // A step also becomes the range.
  void select(const std::optional<Picked>& picked);
  // From the selected step, or else to the one in the middle of the view.
  void go_to_step(Order order);
  void go_to_step(int64_t number, bool moves_view = true);
  // Takes the selected step as before, and selects this one.
  void compare_with(const Step& step);
  // Selects it and brings it into view.
  void go_to(const EventRef& event);
  void go_to_match(Order order);
  // Scrolls to one that lies in the time in view, and selects nothing.
  void show_lane_of_match();
  void go_along_lane(Order order);

  [[nodiscard]] const std::shared_ptr<const Wanted>& highlight() const { return highlight_; }
  void set_highlight(std::shared_ptr<const Wanted> wanted);

  // The collective that is selected, or that was chosen in a table; null if there is none.
  [[nodiscard]] const Meeting* meeting() const {
    return details_ && details_->meeting ? details_->meeting.get() : meeting_.get();
  }
  void set_meeting(std::shared_ptr<const Meeting> meeting);

  [[nodiscard]] bool shows_critical_path() const { return shows_critical_path_; }
  void show_critical_path(bool shows);

  [[nodiscard]] const std::optional<Baseline>& baseline() const { return baseline_; }
  void set_baseline(Baseline baseline);

  [[nodiscard]] Colouring colouring() const { return colouring_; }
  void set_colouring(Colouring colouring);
  // Of the whole trace. Null until colours or details need it, and it has been worked out.
  [[nodiscard]] const std::shared_ptr<const Roofline>& roofline() const { return roofline_; }

  // The event or the range, whichever was chosen last.
  [[nodiscard]] std::optional<TimeRange> selected_time() const;
  // What is picked or highlighted if anything is, or else the range.
  void clear();

 Q_SIGNALS:
  void range_changed();
  void selection_changed();
  void details_changed();
  void highlight_changed();
  void colours_changed();
  void baseline_changed();
  void critical_path_toggled();
  void lane_wanted(Id lane);
  void comparison_wanted();
  void cleared();

 private:
  void read_details();
  void work_out_roofline();

  Document& document_;
  Navigation navigation_;
  std::optional<TimeRange> range_;
  int64_t step_ = 0;
  int64_t wanted_step_ = 0;  // while it is being found
  std::optional<Picked> picked_;
  std::shared_ptr<const Meeting> meeting_;
  bool shows_critical_path_ = false;
  bool is_range_newer_ = false;
  std::shared_ptr<const Details> details_;
  std::shared_ptr<const Wanted> highlight_;
  std::optional<Baseline> baseline_;
  Colouring colouring_ = Colouring::name;
  std::shared_ptr<const Roofline> roofline_;
  bool has_asked_for_roofline_ = false;
};

}  // namespace ridgeline::gui
