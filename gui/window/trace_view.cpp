#include "gui/window/trace_view.h"

#include <QBoxLayout>
#include <QSettings>

#include "analyzer/reports/registry.h"
#include "analyzer/table/for_people.h"
#include "gui/state/text.h"
#include "gui/timeline/flight_keys.h"
#include "gui/timeline/legend_strip.h"
#include "gui/timeline/overview_strip.h"
#include "gui/timeline/timeline_input.h"
#include "gui/window/banner.h"

namespace ridgeline::gui {
namespace {

constexpr double kUsualShareOfPanes = 0.44;

QVBoxLayout* stack_in(QWidget* parent, std::initializer_list<QWidget*> widgets) {
  auto* layout = new QVBoxLayout(parent);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->setSpacing(0);
  for (QWidget* widget : widgets) layout->addWidget(widget, widget == *std::rbegin(widgets) ? 1 : 0);
  return layout;
}

Banner* banner_of(std::vector<Warning> warnings, QWidget* parent) {
  auto* banner = new Banner(parent);
  banner->setObjectName("losses");
  std::ranges::stable_partition(warnings, &Warning::is_loss);
  QStringList lines;
  for (const Warning& warning : warnings) lines.push_back(shown(for_people(warning)));
  if (!warnings.empty()) banner->show_lines(warnings[0].is_loss ? Banner::Tone::loss : Banner::Tone::note, lines);
  return banner;
}

}  // namespace

TraceView::TraceView(OpenTrace trace, Declarations declared) : document_(std::move(trace), std::move(declared)) {
  rows_->addWidget(make_timeline());
  rows_->addWidget(make_panes());
  rows_->setCollapsible(0, false);
  give_panes(kUsualShareOfPanes);
  stack_in(this, {banner_of(document_.outline().header.warnings, this), bar_, rows_});
  setFocusProxy(timeline_);
  restore_layout();
  connect(rows_, &QSplitter::splitterMoved, this, [this] {
    is_split_by_hand_ = true;
    columns_->setVisible(shows_panes());
  });
  connect(&state_, &ViewState::comparison_wanted, this, [this] { show_pane("diff"); });
  const auto uncover_panes = [this] {
    if (!shows_panes() && isVisible() && (state_.picked() || state_.range())) give_panes(kUsualShareOfPanes);
  };
  connect(&state_, &ViewState::selection_changed, this, uncover_panes);
  connect(&state_, &ViewState::range_changed, this, uncover_panes);
}

// The widgets refer to the state, which Qt would let go first.
TraceView::~TraceView() {
  delete rows_;
  delete bar_;
}

QWidget* TraceView::make_timeline() {
  auto* overview = new OverviewStrip(state_);
  connect(timeline_, &TimelineView::plot_moved, overview, &OverviewStrip::set_plot);
  new TimelineInput(timeline_);
  new FlightKeys(timeline_);
  connect(timeline_, &TimelineView::menu_wanted, this, [this](const QPoint& on_screen, int64_t node) {
    row_of_menu_ = node;
    Q_EMIT menu_wanted(on_screen);
  });
  auto* all = new QWidget;
  stack_in(all, {overview, timeline_})->addWidget(new LegendStrip(*timeline_));
  return all;
}

// The tabs span the window, so that nothing that comes and goes below moves them.
QWidget* TraceView::make_panes() {
  for (const ReportKind& kind : report_kinds()) {
    auto* each = new ReportPane(kind, state_);
    panes_->addWidget(each);
    tabs_->setTabToolTip(tabs_->addTab(kind.title), as_tooltip(kind.help));
    connect(each, &ReportPane::row_chosen, durations_, &DurationsView::show_events);
    connect(each, &ReportPane::csv_wanted, this, &TraceView::csv_wanted);
    connect(each, &ReportPane::baseline_wanted, this, &TraceView::baseline_wanted);
  }
  connect(tabs_, &QTabBar::currentChanged, this, [this](int index) {
    const bool was_critical = pane().objectName() == "critical";
    panes_->setCurrentIndex(index);
    if (was_critical || pane().objectName() == "critical") state_.show_critical_path(!was_critical);
  });
  for (QWidget* column : std::initializer_list<QWidget*>{panes_, durations_, details_}) {
    column->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    columns_->addWidget(column);
  }
  connect(&state_, &ViewState::selection_changed, this, &TraceView::fold_what_is_empty);
  connect(durations_, &DurationsView::filled_or_emptied, this, &TraceView::fold_what_is_empty);
  durations_->hide();
  details_->hide();
  auto* all = new QWidget;
  stack_in(all, {tabs_, columns_});
  return all;
}

void TraceView::fold_what_is_empty() {
  constexpr int kLettersOfDurations = 38;
  constexpr int kLettersOfDetails = 76;
  if (durations_->isHidden() == durations_->is_empty() && details_->isHidden() == !state_.picked()) return;
  durations_->setVisible(!durations_->is_empty());
  details_->setVisible(state_.picked().has_value());
  const int letter = fontMetrics().horizontalAdvance('n');
  const int durations = durations_->is_empty() ? 0 : std::min(kLettersOfDurations * letter, width() / 5);
  const int details = state_.picked() ? std::clamp(kLettersOfDetails * letter, width() / 3, 2 * width() / 5) : 0;
  columns_->setSizes({width() - durations - details, durations, details});
}

const TrackNode* TraceView::row_to_list() const {
  const TrackTree& tree = document_.outline().tree;
  const int64_t node =
      known(row_of_menu_) || !state_.selected() ? row_of_menu_ : tree.places.at(state_.selected()->lane).node;
  const bool has_events =
      known(node) && !tree.nodes[node].lanes.empty() && tree.nodes[node].kind != TrackNode::Kind::counter;
  return has_events ? &tree.nodes[node] : nullptr;
}

void TraceView::list_events_of_row() {
  const TrackNode* row = row_to_list();
  if (row == nullptr) return;
  const auto events = std::make_shared<Wanted>();
  events->lanes = row->lanes;
  durations_->show_events(events, shown(row->name));
  if (!shows_panes()) give_panes(kUsualShareOfPanes);
}

void TraceView::give_panes(double share) {
  rows_->setSizes({static_cast<int>(10'000 * (1 - share)), static_cast<int>(10'000 * share)});
  // A pane that cannot be seen must not work out its report.
  columns_->setVisible(share > 0);
}

void TraceView::show_pane(const QString& name) {
  if (name == "timeline") {
    give_panes(0);
    return timeline_->setFocus();
  }
  if (auto* wanted = panes_->findChild<ReportPane*>(name)) tabs_->setCurrentIndex(panes_->indexOf(wanted));
  if (isVisible() && !shows_panes()) give_panes(kUsualShareOfPanes);
}

void TraceView::save_layout() const {
  QSettings settings;
  if (is_split_by_hand_) settings.setValue("layout/rows", rows_->saveState());
  settings.setValue("layout/names_width", timeline_->names_width());
}

void TraceView::restore_layout() {
  const QSettings settings;
  rows_->restoreState(settings.value("layout/rows").toByteArray());
  // Without GPU work the summary has nothing to say.
  const Header& header = document_.outline().header;
  if (header.devices.empty()) show_pane(header.has_operators() ? "ops" : "timeline");
  timeline_->set_names_width(settings.value("layout/names_width", timeline_->names_width()).toInt());
}

}  // namespace ridgeline::gui
