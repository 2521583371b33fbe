#include "gui/timeline/legend_strip.h"

#include <QEvent>
#include <QHBoxLayout>

#include "analyzer/reports/words/step_words.h"
#include "analyzer/timeline/ruler.h"
#include "gui/state/text.h"

namespace ridgeline::gui {
namespace {

void add_accounts(const Frame& frame, Legend::Entries& entries) {
  std::array<bool, 3> is_seen{};
  for (const auto& [node, use] : frame.activities) {
    for (size_t x = 0; x < use.computing.size(); ++x) {
      const std::array shares{use.computing[x], use.not_copying[x] - use.computing[x],
                              use.busy[x] - use.not_copying[x]};
      for (size_t i = 0; i < shares.size(); ++i) is_seen.at(i) = is_seen.at(i) || shares.at(i) > 0.02;
    }
  }
  if (std::ranges::count(is_seen, true) > 0) entries.push_back({"GPU busy:"});
  for (size_t i = 0; i < is_seen.size(); ++i) {
    if (is_seen.at(i)) entries.push_back({kAccountNames.at(i), colour_of(static_cast<Account>(i))});
  }
}

void add_idle_causes(const Explanations& explanations, Legend::Entries& entries) {
  for (size_t i = 0, added = 0; i < kIdleCauseNames.size(); ++i) {
    const auto has_it = [&](const auto& entry) {
      return std::ranges::any_of(entry.second.causes,
                                 [&](const GapPicture::Shares& shares) { return shares.at(i) > 0; });
    };
    if (std::ranges::none_of(explanations.gaps, has_it)) continue;
    if (added++ == 0) entries.push_back({"Idle for:"});
    entries.push_back({shown(in_words(static_cast<IdleCause>(i))), colour_of(static_cast<IdleCause>(i))});
  }
}

}  // namespace

LegendStrip::LegendStrip(const TimelineView& timeline) : timeline_(timeline) {
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(8, 0, 2, 0);
  layout->addWidget(legend_, 1);
  layout->addWidget(range_);
  // The timeline must not move when the colours in it change.
  legend_->setFixedHeight(fontMetrics().height());
  legend_->setObjectName("legend");
  range_->setObjectName("range");
  range_->setAutoRaise(true);
  ViewState& state = timeline.state();
  connect(&timeline, &TimelineView::explained, this, &LegendStrip::show_colours);
  connect(&state, &ViewState::range_changed, this, &LegendStrip::show_range);
  connect(range_, &QToolButton::clicked, this, [&state] { state.set_range(std::nullopt); });
  show_range();
}

void LegendStrip::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) show_colours();
}

// Only those that are in view.
void LegendStrip::show_colours() {
  Legend::Entries entries;
  const Explanations& explanations = timeline_.explanations();
  if (!explanations.critical_path.empty()) entries.push_back({"critical path", theme().highlight});
  if (!explanations.about_path.empty()) entries.push_back({shown(explanations.about_path)});
  if (timeline_.state().colouring() == Colouring::bound) {
    entries.push_back({"Bound by:"});
    for (const Bound bound : {Bound::compute, Bound::bandwidth, Bound::latency, Bound::neither})
      entries.push_back({kBoundNames.at(static_cast<size_t>(bound)), colour_of(bound)});
  }
  add_accounts(timeline_.frame(), entries);
  add_idle_causes(explanations, entries);
  if (!explanations.waits.empty()) entries.push_back({"An arrow leads to the work that waits."});
  legend_->set_entries(std::move(entries));
}

void LegendStrip::show_range() {
  const ViewState& state = timeline_.state();
  const std::optional<TimeRange>& range = state.range();
  range_->setEnabled(range.has_value());
  range_->setText(!range              ? "Tables: whole run"
                  : state.step() != 0 ? QString("Tables: step %1  ✕").arg(state.step())
                                      : shown("Tables: range of " + format_duration(length_of(*range))) + "  ✕");
  range_->setToolTip(range ? shown("From " + exact_duration(range->from) + " to " + exact_duration(range->to) +
                                   ". Click for the whole run.")
                           : "Click a step, or drag along the ruler, to see the tables of that time.");
}

}  // namespace ridgeline::gui
