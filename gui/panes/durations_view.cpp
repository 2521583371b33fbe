#include "gui/panes/durations_view.h"

#include <QBoxLayout>

#include "analyzer/table/for_people.h"
#include "gui/state/text.h"

namespace ridgeline::gui {

DurationsView::DurationsView(ViewState& state) : state_(state) {
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->setSpacing(0);
  layout->addWidget(histogram_);
  layout->addWidget(list_, 1);
  list_->setObjectName("longest");
  list_->setFrameShape(QFrame::NoFrame);
  list_->setRootIsDecorated(false);
  list_->setHeaderLabels({"Longest", "Start", "Name"});
  list_->setMinimumHeight(2 * fontMetrics().height());
  connect(list_, &QTreeWidget::itemSelectionChanged, this, [this] {
    for (QTreeWidgetItem* item : list_->selectedItems()) state_.go_to(events_.at(list_->indexOfTopLevelItem(item)));
  });
  connect(&state, &ViewState::range_changed, this, &DurationsView::read);
  connect(&state, &ViewState::cleared, this, [this] { show_events(nullptr, {}); });
  connect(&state, &ViewState::highlight_changed, this, [this] {
    if (wanted_ && wanted_->lanes.empty() && wanted_ != state_.highlight()) show_events(nullptr, {});
  });
}

void DurationsView::show_events(const std::shared_ptr<const Wanted>& wanted, const QString& title) {
  if (wanted == wanted_) return;
  wanted_ = wanted;
  title_ = title;
  read();
  Q_EMIT filled_or_emptied();
}

void DurationsView::read() {
  list({});
  histogram_->set_histogram({"Working..."}, title_);
  if (!wanted_) return state_.document().worker(Purpose::durations).cancel();
  state_.document().ask(
      Purpose::durations,
      [wanted = wanted_, time = state_.range().value_or(TimeRange{})](Timeline& timeline) {
        return std::pair(
            wanted->lanes.empty() ? histogram_of(timeline, wanted->members, time) : Histogram{"Its events by duration"},
            longest_matches(timeline, *wanted, time));
      },
      [this](std::pair<Histogram, LongestEvents> found) {
        if (found.second.is_cut) found.first.caption += "; the list is of the first million";
        histogram_->set_histogram(std::move(found.first), title_);
        list(found.second);
      });
}

void DurationsView::list(const LongestEvents& longest) {
  const QSignalBlocker quiet(list_);
  list_->clear();
  events_ = longest.events;
  for (size_t i = 0; i < events_.size(); ++i) {
    list_->addTopLevelItem(
        new QTreeWidgetItem({shown(format_duration(events_[i].end - events_[i].start)),
                             shown(for_people(events_[i].start, Unit::time)), shown(longest.names[i])}));
  }
  for (const int column : {0, 1}) list_->resizeColumnToContents(column);
}

}  // namespace ridgeline::gui
