#include "gui/panes/report_pane.h"

#include <QAction>
#include <QBoxLayout>
#include <QMenu>
#include <numeric>
#include <sstream>

#include "analyzer/base/error.h"
#include "analyzer/reports/registry.h"
#include "analyzer/sources/cache.h"
#include "analyzer/table/for_people.h"
#include "analyzer/table/render.h"
#include "analyzer/table/text_blocks.h"
#include "gui/panes/blocks_view.h"
#include "gui/panes/elided_label.h"
#include "gui/state/text.h"

namespace ridgeline::gui {
namespace {

// A report may refuse the selected range, or an option that was typed. That is its answer, not a failure.
Report run_or_say_why_not(const ReportKind& kind, const ReportRequest& request) {
  try {
    return run_report(kind, request);
  } catch (const DamagedTrace&) {
    throw;
  } catch (const Error& refusal) {
    return {.if_empty = fmt::format("No rows: {}", refusal.what())};
  }
}

// Takes the baseline, if the report compares two traces.
Report run_in_pane(const ReportKind& kind, ReportRequest request, const std::optional<Baseline>& baseline) {
  if (kind.traces != ReportKind::Traces::before_and_after) return run_or_say_why_not(kind, request);
  if (!baseline)
    return {.if_empty =
                "Click a step and Ctrl+click another. Or choose an earlier trace to compare with. Or select a range, "
                "take it as before, and select another."};
  const auto& [file, time, step] = *baseline;
  if (step != 0) request.arguments["--before"] = fmt::format("steps={}", step);
  request.traces.insert(request.traces.begin(), {file, file.empty() ? request.traces[0].open : nullptr, time});
  Report report = file.empty() ? run_or_say_why_not(kind, request) : run_report(kind, request);
  const std::string earlier = step != 0 ? fmt::format("step {}", step)
                              : file.empty()
                                  ? for_people(time.from, Unit::time) + " to " + for_people(time.to, Unit::time)
                                  : file.filename().string();
  if (Conclusion* conclusion = report.block<Conclusion>())
    conclusion->sentence = fmt::format("Against {}: {}", earlier, conclusion->sentence);
  Notes before{Notes::Role::context};
  // The window's banner has only the open trace's losses.
  for (const Warning& warning : report.warnings) {
    if (warning.is_loss && !file.empty()) before.lines.push_back(for_people(warning));
  }
  report.blocks.insert(report.blocks.begin(), std::move(before));
  return report;
}

// Findings are sentences, and need more room than a conclusion and its bars.
double share_of_blocks(Report& report) {
  return report.block<Rows>() == nullptr || report.block<Findings>() != nullptr ? 0.68 : 0.36;
}

// Anything less fits in a line or two above the table.
bool needs_room_beside_table(const Block& block) {
  return goes_beside_table(block) && !std::holds_alternative<Conclusion>(block) &&
         !std::holds_alternative<Notes>(block);
}

}  // namespace

ReportPane::ReportPane(const ReportKind& kind, ViewState& state)
    : kind_(kind), state_(state), headline_(plain_label()), count_(plain_label()), first_note_(new ElidedLabel) {
  setObjectName(kind.name);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->setSpacing(0);
  layout->addLayout(make_controls());
  layout->addWidget(options_->more());
  layout->addWidget(notes_);
  layout->addWidget(headline_);
  layout->addWidget(body_, 1);
  headline_->setObjectName("headline");
  headline_->setFont(emphasised(font()));
  headline_->setWordWrap(true);
  headline_->setContentsMargins(8, 0, 8, 5);
  headline_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  headline_->hide();
  notes_->setReadOnly(true);
  notes_->setMaximumHeight(7 * fontMetrics().height());
  notes_->hide();
  body_->addWidget(table_);
  connect(table_, &ReportTable::chosen, this, [this] { highlight(table_->selected_members()); });
  connect(table_, &QTableView::activated, this, [this] {
    highlight(table_->selected_members());
    state_.go_to_match(Order::forward);
  });
  connect(&state.document().worker(Purpose::report), &Worker::failed, count_, [this] {
    if (is_stale_) count_->setText("Failed");
  });
  connect(&state, &ViewState::range_changed, this, [this, was_whole = true]() mutable {
    // A step is chosen among the others, so they stay.
    const bool is_whole = !state_.range() || (state_.step() != 0 && objectName() == "steps");
    if (!std::exchange(was_whole, is_whole) || !is_whole) mark_stale();
  });
  connect(&state, &ViewState::details_changed, this, [this] {
    if (state_.details() && !state_.details()->kernel.empty()) options_->set_text("KERNEL", state_.details()->kernel);
    follow_timeline();
  });
  connect(&state, &ViewState::highlight_changed, this, [this] {
    if (state_.highlight() != own_highlight_) follow_timeline();
  });
}

QLayout* ReportPane::make_controls() {
  auto* controls = new QHBoxLayout;
  controls->setContentsMargins(6, 2, 6, 2);
  controls->setSpacing(8);
  filter_->setPlaceholderText("Filter");
  filter_->setClearButtonEnabled(true);
  filter_->setMaximumWidth(190);
  // Otherwise the filter would catch the focus, and with it WASD, whenever the table is being made.
  filter_->setFocusPolicy(Qt::ClickFocus);
  controls->addWidget(filter_, 1);
  connect(filter_, &QLineEdit::textChanged, this, [this](const QString& text) {
    table_->rows().set_filter(text);
    show_count();
  });
  options_ = new OptionControls(kind_.options, *controls, this);
  connect(options_, &OptionControls::changed, this, &ReportPane::mark_stale);

  controls->addWidget(count_);
  controls->addWidget(first_note_, 1);
  first_note_->setForegroundRole(QPalette::PlaceholderText);
  const auto add_action = [&](const QString& text, const auto& act) {
    auto* button = new QToolButton;
    button->setAutoRaise(true);
    button->setDefaultAction(new QAction(text, this));
    connect(button->defaultAction(), &QAction::triggered, this, act);
    controls->addWidget(button);
    return button;
  };
  if (kind_.traces == ReportKind::Traces::before_and_after) {
    add_action("Other trace...", [this] { Q_EMIT baseline_wanted(); });
    QAction* take_range =
        add_action("Take as before", [this] {
          state_.set_baseline(state_.step() != 0 ? Baseline{.step = state_.step()}
                                                 : Baseline{{}, state_.range().value_or(TimeRange{})});
        })->defaultAction();
    take_range->setEnabled(false);
    connect(&state_, &ViewState::range_changed, take_range,
            [this, take_range] { take_range->setEnabled(state_.range().has_value()); });
    connect(&state_, &ViewState::baseline_changed, this, &ReportPane::mark_stale);
  }
  QToolButton* more = add_action("Options", [this](bool is_on) { options_->more()->setVisible(is_on); });
  more->defaultAction()->setCheckable(true);
  if (options_->more()->findChild<QLineEdit*>() == nullptr) more->hide();
  // A hidden option must not narrow the rows unseen.
  const auto keep_filled_fields_shown = [this, more] {
    const QList<QLineEdit*> fields = options_->more()->findChildren<QLineEdit*>();
    const bool are_empty = std::ranges::all_of(fields, &QString::isEmpty, &QLineEdit::text);
    more->setEnabled(are_empty);
    if (are_empty) return;
    more->defaultAction()->setChecked(true);
    options_->more()->show();
  };
  connect(options_, &OptionControls::changed, more, keep_filled_fields_shown, Qt::QueuedConnection);
  QToolButton* all_columns = add_action("All columns", [this](bool is_on) { table_->show_all_columns(is_on); });
  all_columns->defaultAction()->setCheckable(true);
  connect(table_, &ReportTable::lacks_room, all_columns, &QWidget::setVisible);
  table_button_ = add_action("Table", [this](bool is_on) {
    wants_table_ = is_on;
    fit_width();
  });
  table_button_->defaultAction()->setCheckable(true);
  table_button_->hide();
  QToolButton* notes = add_action("Notes", [this](bool is_on) { notes_->setVisible(is_on); });
  notes->defaultAction()->setCheckable(true);
  notes_button_ = notes;
  auto* menu = new QMenu(this);
  for (QToolButton* button : {add_action("Copy",
                                         [this] {
                                           if (!is_stale_) table_->copy();
                                         }),
                              add_action("Save as CSV...", [this] { Q_EMIT csv_wanted(); })}) {
    menu->addAction(button->defaultAction());
    spare_buttons_.push_back(button);
  }
  // Not Qt's own, which is on the stack and does not survive another trace replacing this one.
  table_->setContextMenuPolicy(Qt::CustomContextMenu);
  connect(table_, &QWidget::customContextMenuRequested, menu,
          [this, menu](const QPoint& point) { menu->popup(table_->viewport()->mapToGlobal(point)); });
  return controls;
}

void ReportPane::showEvent(QShowEvent* /*event*/) { is_stale_ ? refresh() : follow_timeline(); }

void ReportPane::mark_stale() {
  is_stale_ = true;
  ++changes_;
  if (isVisible()) refresh();
}

ReportRequest ReportPane::request() const {
  const auto stop_if_superseded = [worker = &state_.document().worker(Purpose::report)](std::string_view, double) {
    if (worker->is_superseded()) throw Error("cancelled.");
  };
  ReportRequest request{.traces = {{.time = state_.range().value_or(TimeRange{})}},
                        .arguments = options_->arguments(),
                        .declared = state_.document().declared_work(),
                        .files = files_of_any_format(),
                        .progress = stop_if_superseded,
                        .audience = Audience::viewer,
                        .wants_figure = true};
  const bool takes_steps = std::ranges::count(kind_.options, std::string_view("--steps"), &ReportOption::flag) > 0;
  // With --step, the numbers would be those of other steps.
  if (state_.step() == 0 || !takes_steps || request.arguments.contains("--step")) return request;
  request.traces[0].time = {};
  if (kind_.traces == ReportKind::Traces::before_and_after) {
    request.arguments["--after"] = fmt::format("steps={}", state_.step());
  } else if (objectName() != "steps") {
    request.arguments["--steps"] = std::to_string(state_.step());
  }
  return request;
}

void ReportPane::refresh() {
  // The old figures must not pass for those of the new range.
  body_->setEnabled(false);
  headline_->setEnabled(false);
  count_->setText("Working...");
  first_note_->clear();
  state_.document().ask(
      Purpose::report,
      [kind = &kind_, asked = request(), baseline = state_.baseline()](Timeline& timeline) {
        ReportRequest on_trace = asked;
        on_trace.traces[0].open = &timeline.trace();
        return run_in_pane(*kind, std::move(on_trace), baseline);
      },
      [this, changes = changes_](Report report) {
        // The range may have changed while this pane was hidden.
        if (changes == changes_) show_report(std::move(report));
      });
}

// Those that have no room beside the table go above it, or among the notes.
void ReportPane::show_words(const Report& report, bool are_beside_table) {
  QStringList notes;
  headline_->clear();
  for (const Block& block : report.blocks) {
    if (report.table.rows.empty() || (are_beside_table && goes_beside_table(block))) continue;
    for (const std::string& line : lines_of(block)) {
      std::holds_alternative<Conclusion>(block) && headline_->text().isEmpty() ? headline_->setText(shown(line))
                                                                               : notes.push_back(shown(line));
    }
  }
  headline_->setEnabled(true);
  headline_->setVisible(!headline_->text().isEmpty());
  first_note_->setText(notes.value(0));
  notes_->setPlainText(notes.join('\n'));
  notes_button_->setVisible(!notes.empty());
}

void ReportPane::resizeEvent(QResizeEvent* /*event*/) { fit_width(); }

void ReportPane::fit_width() {
  constexpr int kWidthOfAllControls = 1050;
  for (QWidget* button : spare_buttons_) button->setVisible(width() >= kWidthOfAllControls);
  const bool shows = width_for_table_ == 0 || wants_table_.value_or(width() >= width_for_table_);
  table_button_->setVisible(width_for_table_ > 0 && (width() < width_for_table_ || wants_table_));
  table_button_->defaultAction()->setChecked(shows);
  table_->setVisible(shows);
  filter_->setVisible(shows);
  show_count();
}

void ReportPane::show_report(Report report) {
  constexpr int kWidthOfFindingsAndTable = 1700;
  constexpr int kWidthOfWordsAndTable = 1000;
  is_stale_ = false;
  body_->setEnabled(true);
  const bool has_words_beside =
      !report.figure &&
      std::ranges::any_of(report.blocks, report.table.rows.empty() ? goes_beside_table : needs_room_beside_table);
  const Findings* findings = report.block<Findings>();
  const bool has_findings = findings != nullptr && !findings->entries.empty();
  show_words(report, has_words_beside);
  table_->set_table(std::move(report.table), shown(report.if_empty.empty() ? "No rows." : report.if_empty));
  width_for_table_ = has_findings ? kWidthOfFindingsAndTable : has_words_beside ? kWidthOfWordsAndTable : 0;
  fit_width();
  if (const auto* steps = dynamic_cast<const StepFigure*>(report.figure.get())) {
    show_figure(*steps);
  } else if (const auto* roofline = dynamic_cast<const RooflineFigure*>(report.figure.get())) {
    show_figure(*roofline);
  } else if (const auto* modules = dynamic_cast<const ModuleFigure*>(report.figure.get())) {
    show_figure(*modules);
  } else if (has_words_beside) {
    set_lead(blocks_view(report.blocks, [this](const auto& members) { choose(members); }), share_of_blocks(report));
  } else {
    set_lead(nullptr, 0);
  }
  follow_timeline();
}

void ReportPane::set_lead(QWidget* lead, double share) {
  bars_ = nullptr;
  plot_ = nullptr;
  flames_ = nullptr;
  if (body_->count() > 1) {
    delete (lead != nullptr ? body_->replaceWidget(0, lead) : body_->widget(0));
  } else if (lead != nullptr) {
    body_->insertWidget(0, lead);
    body_->setSizes({static_cast<int>(1000 * share), static_cast<int>(1000 * (1 - share))});
  }
}

void ReportPane::show_figure(const StepFigure& figure) {
  if (bars_ == nullptr) {
    set_lead(new StepBars, 0.42);
    bars_ = findChild<StepBars*>();
    connect(bars_, &StepBars::chosen, this, &ReportPane::choose);
  }
  bars_->set_steps(figure.bars);
}

void ReportPane::show_figure(const RooflineFigure& figure) {
  if (plot_ == nullptr) {
    set_lead(new RooflinePlot, 0.4);
    plot_ = findChild<RooflinePlot*>();
    connect(plot_, &RooflinePlot::chosen, this, [this](const std::shared_ptr<const Members>& members, bool goes_there) {
      table_->point_at([&](const Members& each) { return members && each.work == members->work; });
      highlight(members);
      if (goes_there) state_.go_to_match(Order::forward);
    });
  }
  plot_->set_plots(figure);
}

void ReportPane::show_figure(const ModuleFigure& figure) {
  if (flames_ == nullptr) {
    set_lead(new FlameGraph, 0.45);
    flames_ = findChild<FlameGraph*>();
    connect(flames_, &FlameGraph::chosen, this, [this](const std::shared_ptr<const Members>& members) {
      table_->point_at([&](const Members& row) { return &row == members.get(); });
      highlight(members);
    });
  }
  flames_->set_modules(figure);
  flames_->setVisible(!figure.boxes.empty());
}

void ReportPane::show_count() {
  if (is_stale_) return;
  const int all = table_->rows().sourceModel()->rowCount();
  const int kept = table_->rows().rowCount();
  count_->setText(table_->isHidden() ? ""
                                     : shown((kept < all ? format_count(kept) + " of " : "") + counted(all, "row")));
}

void ReportPane::highlight(const std::shared_ptr<const Members>& members) {
  own_highlight_ = members && members->has_events() ? std::make_shared<Wanted>(Wanted{.members = *members}) : nullptr;
  state_.set_highlight(own_highlight_);
  state_.set_meeting(members ? members->meeting : nullptr);
  if (members && members->time) {
    state_.navigation().fit(*members->time);
    state_.show_lane_of_match();
  }
  // Its durations must not sit beside the details of something else.
  if (members && state_.details() && !(state_.selected() && members->has(state_.details()->subject)))
    state_.select(std::nullopt);
  point_figure();
  // A step or a finding stands for too many kinds of event for one histogram.
  Q_EMIT row_chosen(members && !members->time ? own_highlight_ : nullptr, table_->selected_title());
}

// Selects the row of a step or a finding that was clicked beside the table.
void ReportPane::choose(const std::shared_ptr<const Members>& members) {
  table_->point_at([&](const Members& row) {
    return row.time && members->time && row.time->from == members->time->from && row.labels == members->labels &&
           row.work == members->work;
  });
  highlight(members);
}

// The selected event's row, or else the one that is highlighted.
void ReportPane::follow_timeline() {
  if (!isVisible() || is_stale_) return;
  const Details* details = state_.selected() ? state_.details().get() : nullptr;
  const std::shared_ptr<const Wanted>& highlight = state_.highlight();
  const std::shared_ptr<const Members> selected = table_->selected_members();
  const bool is_own = highlight && highlight == own_highlight_;
  if (bars_ != nullptr) {
    const std::optional<Picked>& picked = state_.picked();
    const int64_t time_ns = picked ? std::midpoint(time_of(*picked).from, time_of(*picked).to) : 0;
    if (picked) table_->point_at([&](const Members& row) { return row.time && row.time->contains(time_ns); });
    return point_figure();
  }
  if (selected && selected->meeting && selected->meeting.get() == state_.meeting()) return;
  if (selected &&
      (details != nullptr ? selected->has(details->subject) : is_own && selected->overlaps(highlight->members)))
    return point_figure();
  table_->point_at([&](const Members& row) {
    if (details != nullptr) return row.has(details->subject);
    return is_own && row.overlaps(highlight->members);
  });
  point_figure();
}

void ReportPane::point_figure() {
  const std::shared_ptr<const Members> members = table_->selected_members();
  if (plot_ != nullptr) plot_->point_at(members);
  if (bars_ != nullptr) bars_->point_at(members);
  if (flames_ != nullptr) flames_->point_at(members);
}

void ReportPane::save_csv(const fs::path& file) {
  std::ostringstream csv;
  std::ostringstream warnings;
  ridgeline::render({table_->rows().shown_table()}, Format::csv, 0, csv, warnings);
  write_whole_file(file, csv.str());
}

}  // namespace ridgeline::gui
