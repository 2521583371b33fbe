#include <QAbstractItemModelTester>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QHeaderView>
#include <QMimeData>
#include <QTextDocumentFragment>
#include <fstream>
#include <future>
#include <thread>

#include "analyzer/reports/registry.h"
#include "gui/panes/histogram_view.h"
#include "gui/timeline/overview_strip.h"
#include "window_fixture.h"

namespace ridgeline::gui {
namespace {

TEST_F(Window, ShowsTheWholeRunWithItsSummary) {
  EXPECT_EQ(window->windowTitle(), "run.json - Ridgeline");
  EXPECT_EQ(view(), Times(0, 100 * kMs));
  EXPECT_TRUE(row_named("GPU 0: NVIDIA H100"));
  EXPECT_NE(colour_at(22 * kMs), theme().base);
  EXPECT_EQ(colour_at(28 * kMs), theme().base);
  EXPECT_EQ(column("Total"), "30.0 ms|10.0 ms|1.50 ms");
  EXPECT_FALSE(child<Banner>("losses").isVisible());
}

TEST_F(Window, TheWheelZoomsAtThePointerAndHistoryUndoesIt) {
  const QPoint point = point_at(75 * kMs);
  for (int notch = 0; notch < 3; ++notch) {
    QWheelEvent wheel(point, point, {}, {0, 120}, Qt::NoButton, Qt::NoModifier, Qt::NoScrollPhase, false);
    QApplication::sendEvent(&timeline(), &wheel);
  }
  settle();
  const Times zoomed = view();
  EXPECT_LT(zoomed.second - zoomed.first, 50 * kMs);
  EXPECT_NEAR(point_at(75 * kMs).x(), point.x(), 3);
  EXPECT_EQ(timeline().frame().view.time.from, zoomed.first);
  while (view() != Times(0, 100 * kMs) && state().navigation().can_go_back()) press(Qt::Key_Left, Qt::AltModifier);
  EXPECT_EQ(view(), Times(0, 100 * kMs));
  while (state().navigation().can_go_forward()) press(Qt::Key_Right, Qt::AltModifier);
  EXPECT_EQ(view(), zoomed);
}

TEST_F(Window, KeysDraggingAndTheOverviewMoveTheView) {
  press(Qt::Key_W);
  const Times zoomed = view();
  EXPECT_LT(zoomed.second - zoomed.first, 90 * kMs);
  press(Qt::Key_D);
  EXPECT_GT(view().first, zoomed.first);
  press(Qt::Key_Home);
  auto& overview = child<OverviewStrip>();
  drag(overview, {point_at(20 * kMs).x(), 9}, {point_at(30 * kMs).x(), 9});
  EXPECT_NEAR(view().first, 20 * kMs, 0.1 * kMs);
  EXPECT_NEAR(view().second, 30 * kMs, 0.1 * kMs);
  drag(timeline(), point_at(28 * kMs), point_at(23 * kMs));
  EXPECT_NEAR(view().first, 25 * kMs, 0.2 * kMs);
  EXPECT_FALSE(state().selected());
}

TEST_F(Window, AKernelShowsItsLaunchOperatorBoundAndExplanation) {
  show_pane("ops");
  click(timeline(), point_at(22 * kMs));
  for (const char* fact : {"ampere_sgemm_128x32_nn", "Duration\n3 ms", "Operator\naten::mm",
                           "f32[4096,4096] f32[4096,4096]", "Grid\n2048", "Block\n256", "Launch time\n20 us",
                           "Queue time\n780 us", "50.0%, limited by registers", "Bound\ncompute", "cuBLAS", "one wave"})
    EXPECT_TRUE(holds(details(), fact)) << fact;
  ASSERT_EQ(state().details()->arrows.size(), 1);
  EXPECT_EQ(Times(state().details()->arrows[0].from_ns, state().details()->arrows[0].to_ns),
            Times(20'200'000, 21 * kMs));
  EXPECT_EQ(table().selected_title(), "aten::mm");
  timeline().setFocus();
  press(Qt::Key_F);
  EXPECT_EQ(view(), Times(20'700'000, 24'300'000));
  press(Qt::Key_Right);
  EXPECT_EQ(state().details()->title, "add_kernel");
  press(Qt::Key_Escape);
  EXPECT_FALSE(child<DetailsView>().isVisible());
}

TEST_F(Window, SearchCountsHighlightsAndSteps) {
  press(Qt::Key_F, Qt::ControlModifier);
  QTest::keyClicks(window->focusWidget(), "ADD_k");
  press(Qt::Key_Return);
  EXPECT_EQ(child<QLabel>("matches").text(), "10 matches");
  EXPECT_EQ(state().selected().value().start, 5 * kMs);
  EXPECT_EQ(colour_at(45'500'000), theme().highlight);
  EXPECT_EQ(colour_at(42 * kMs), theme().dimmed);
  press(Qt::Key_F3);
  EXPECT_EQ(state().selected().value().start, 15 * kMs);
  press(Qt::Key_F3, Qt::ShiftModifier);
  press(Qt::Key_F3, Qt::ShiftModifier);
  EXPECT_EQ(state().selected().value().start, 95 * kMs);
  QTest::keyClicks(window->focusWidget(), "x");
  settle();
  EXPECT_EQ(child<QLabel>("matches").text(), "No matches");
}

TEST_F(Window, ARowLeadsToItsEvents) {
  show_pane("ops");
  click(*table().viewport(), table().visualRect(table().model()->index(1, 0)).center());
  EXPECT_EQ(table().selected_title(), "aten::add");
  EXPECT_EQ(colour_at(35'500'000), theme().highlight);
  EXPECT_EQ(colour_at(32 * kMs), theme().dimmed);
  EXPECT_EQ(child<HistogramView>().histogram().caption, "Host time of 10 calls");
  press(Qt::Key_Return);
  EXPECT_EQ(state().details()->title, "aten::add");
  EXPECT_EQ(state().selected()->start, 600'000);
  EXPECT_LT(view().second - view().first, 10 * kMs);
}

TEST_F(Window, AnotherRowDropsTheSelectedEventAndScrollsToItsOwn) {
  show_pane("api");
  window->resize(1400, 400);
  settle();
  click(timeline(), point_at(22 * kMs));
  ASSERT_TRUE(state().selected());
  ASSERT_FALSE(timeline().frame().lanes.contains(2));
  table().selectRow(0);
  settle();
  EXPECT_FALSE(state().selected());
  EXPECT_EQ(table().selected_title(), "cudaLaunchKernel");
  EXPECT_TRUE(timeline().marks().contains(2));
}

TEST_F(Window, ARooflinePointLeadsToItsRowAndEvents) {
  show_pane("roofline");
  auto& plot = child<RooflinePlot>();
  const Drawing::Dot dot = plot.drawing().dots.at(0);
  EXPECT_GT(dot.radius, plot.drawing().dots.at(1).radius);
  click(plot, QPointF(dot.x, dot.y).toPoint());
  EXPECT_EQ(table().selected_title(), "mm");
  EXPECT_EQ(colour_at(32 * kMs), theme().highlight);
  EXPECT_EQ(child<HistogramView>().histogram().counts, std::vector<int64_t>{10});
  press(Qt::Key_Escape);
  press(Qt::Key_B);
  EXPECT_EQ(colour_at(32 * kMs), colour_of(Bound::compute));
  EXPECT_EQ(colour_at(35'500'000), colour_of(Bound::neither));
}

TEST_F(Window, ARangeRecomputesEveryTable) {
  show_pane("copies");
  show_pane("kernels");
  drag(timeline(), point_at(14'500'000), point_at(38 * kMs), Qt::ShiftModifier);
  EXPECT_EQ(column("Calls"), "2|3");
  EXPECT_TRUE(holds(child<QToolButton>("range").text(), "range of 23."));
  show_pane("copies");
  EXPECT_EQ(table().model()->rowCount(), 0);
  click(child<QToolButton>("range"), {});
  EXPECT_EQ(column("Direction"), "DtoH");
}

TEST_F(Window, TracksFoldAndPinAndAFoundEventUnfoldsThem) {
  click(timeline(), {40, row_named("Process").value().top + 5});
  EXPECT_FALSE(row_named("Thread"));
  window->view()->bar().set_search("aten::mm");
  state().go_to_match(Order::forward);
  settle();
  click(timeline(), {timeline().names_width() - 12, row_named("Thread").value().top + 5});
  EXPECT_EQ(row_named("Thread").value().top, row_named("Steps").value().bottom());
  EXPECT_EQ(colour_at(300'000, "Thread", 1), theme().highlight);
}

TEST_F(Window, TablesSortFilterCopyAndSave) {
  show_pane("kernels");
  QHeaderView& header = *table().horizontalHeader();
  const QPoint on_total(header.sectionViewportPosition(section("Total")) + 20, 5);
  click(*header.viewport(), on_total);
  click(*header.viewport(), on_total);
  EXPECT_EQ(column("Total"), "1.50 ms|10.0 ms|30.0 ms");
  QTest::keyClicks(window->view()->pane().findChild<QLineEdit*>(), "EVIL");
  table().setFocus();
  press(Qt::Key_C, Qt::ControlModifier);
  EXPECT_TRUE(holds(QApplication::clipboard()->text(), "Max\n3\t'=\t1\t1.50 ms\t"));
  choose_file(Qt::Key_S, Qt::ControlModifier, in_folder("table.csv"));
  std::ifstream file(in_folder("table.csv"));
  const QStringList lines =
      QString::fromStdString({std::istreambuf_iterator<char>(file), {}}).split('\n', Qt::SkipEmptyParts);
  ASSERT_EQ(lines.size(), 2);
  EXPECT_TRUE(holds(lines[0], ",calls,total_ns,"));
  EXPECT_TRUE(holds(lines[1], ",1,1500000,"));
}

std::string trace_with_loading() {
  std::string trace = training_trace();
  for (int us = 1000; us < 90'000; us += 10'000) {
    trace.insert(
        trace.size() - 2,
        fmt::format(
            R"(,{{"ph":"X","cat":"user_annotation","name":"load_data","pid":100,"tid":100,"ts":{},"dur":8900}})", us));
  }
  trace.insert(
      trace.size() - 2,
      R"(,{"ph":"X","cat":"python_function","name":"nn.Module: Linear_0","pid":100,"tid":100,"ts":50,"dur":800})");
  trace.insert(
      trace.size() - 2,
      R"(,{"ph":"i","name":"[memory]","pid":100,"tid":100,"ts":5,"args":{"Device Type":0,"Bytes":64,"Addr":8}})");
  return trace;
}

TEST_F(Window, EveryPanesModelsKeepQtsRules) {
  open(written("loading.json", trace_with_loading()));
  state().set_baseline({in_folder("run.json")});
  for (const ReportKind& kind : report_kinds()) {
    show_pane(kind.name);
    const auto fatal = QAbstractItemModelTester::FailureReportingMode::Fatal;
    const QAbstractItemModelTester proxy(table().model(), fatal);
    const QAbstractItemModelTester source(table().rows().sourceModel(), fatal);
    EXPECT_GT(table().model()->rowCount(), 0) << kind.name;
    table().sortByColumn(table().model()->columnCount() - 1, Qt::DescendingOrder);
    table().rows().set_filter("a");
    for (const std::optional<TimeRange>& range :
         {std::optional(TimeRange{8 * kMs, 9 * kMs}), std::optional<TimeRange>()}) {
      state().set_range(range);
      settle();
    }
  }
}

TEST_F(Window, APaneOffersItsReportsOptions) {
  show_pane("ops");
  ReportPane& pane = window->view()->pane();
  pane.findChild<QComboBox*>("--by")->setCurrentText("By shape");
  settle();
  EXPECT_TRUE(holds(shown(column("Shapes")), "f32[4096,4096]"));
  pane.findChild<QCheckBox*>("--list")->click();
  settle();
  EXPECT_EQ(table().model()->rowCount(), 21);
  EXPECT_FALSE(pane.findChild<QComboBox*>("--by")->isEnabled());
  EXPECT_FALSE(pane.findChild<QCheckBox*>("--tree")->isEnabled());

  show_pane("kernels");
  auto* steps = window->view()->pane().findChild<QLineEdit*>("--steps");
  QTest::keyClicks(steps, "2:4");
  QTest::keyClick(steps, Qt::Key_Return);
  settle();
  EXPECT_EQ(column("Calls"), "3|3");
  EXPECT_TRUE(steps->isVisible());
}

TEST_F(Window, ARangeThatAReportRefusesIsNoError) {
  show_pane("explain");
  EXPECT_EQ(column("Kernel"), "ampere_sgemm_128x32_nn");
  state().set_range(TimeRange{8 * kMs, 9 * kMs});
  settle();
  EXPECT_EQ(table().model()->rowCount(), 0);
  EXPECT_FALSE(child<Banner>("messages").isVisible());
}

TEST_F(Window, AStepsBarLeadsToItsRowAndItsTime) {
  show_pane("steps");
  auto& bars = child<StepBars>();
  click(bars, bars.column_of(3).center().toPoint());
  const TimeRange step = table().selected_members()->time.value_or(TimeRange{});
  EXPECT_EQ(std::pair(step.from, step.to), std::pair(30 * kMs, 40 * kMs));
  EXPECT_TRUE(view().first <= step.from && view().second >= step.to && view().second - view().first < 15 * kMs);
  state().navigation().fit_whole();
  settle();
  click(timeline(), point_at(52 * kMs));
  EXPECT_EQ(table().currentIndex().row(), 5);
}

TEST_F(Window, AFindingLeadsToItsEvidence) {
  open(written("loading.json", trace_with_loading()));
  show_pane("advice");
  EXPECT_EQ(column("Rule"), "data_loading");
  QToolButton* show = window->view()->pane().findChild<QToolButton*>("data_loading");
  click(*show, show->rect().center());
  EXPECT_LT(view().second - view().first, 25 * kMs);
  state().go_to_match(Order::forward);
  settle();
  EXPECT_EQ(state().details()->title, "load_data");
}

TEST_F(Window, TheDiffPaneComparesWithAnotherTraceOrRange) {
  std::string slower = training_trace();
  for (size_t at = 0; (at = slower.find(R"("dur":3000)")) != std::string::npos;)
    slower.replace(at, 10, R"("dur":3900)");
  state().set_baseline({written("before.json", slower)});
  show_pane("diff");
  EXPECT_TRUE(column("Name").starts_with("mm|add|"));
  EXPECT_EQ(column("Verdict"), "faster|same|same|same");
  state().set_baseline({{}, {0, 40 * kMs}});
  state().set_range(TimeRange{40 * kMs, 80 * kMs});
  settle();
  EXPECT_EQ(column("Verdict"), "same|same");
}

TEST_F(Window, NamesStayPlainText) {
  EXPECT_TRUE(holds(tooltip_at(point_at(99 * kMs)), kHostileName));
  EXPECT_TRUE(holds(tooltip_at(point_at(99 * kMs, "Model")), kHostileName));
  click(timeline(), point_at(99 * kMs));
  EXPECT_TRUE(holds(details(), kHostileName));
  EXPECT_TRUE(holds(
      QTextDocumentFragment::fromHtml(table().model()->index(2, 0).data(Qt::ToolTipRole).toString()).toPlainText(),
      kHostileName));
  for (const QLabel* label : window->view()->findChildren<QLabel*>())
    EXPECT_TRUE(label->textFormat() == Qt::PlainText || label->isWindow());
}

TEST_F(Window, TheSelectionExportsAndOpensAgain) {
  drag(timeline(), point_at(20'500'000), point_at(38 * kMs), Qt::ShiftModifier);
  choose_file(Qt::Key_E, Qt::ControlModifier | Qt::ShiftModifier, in_folder("part.json.gz"));
  EXPECT_TRUE(holds(child<Banner>("messages").text(), "Saved"));
  choose_file(Qt::Key_O, Qt::ControlModifier, in_folder("part.json.gz"));
  EXPECT_EQ(column("Calls"), "2|2");
}

TEST_F(Window, ABadFileLeavesTheOpenTraceAndADroppedOneShowsItsLosses) {
  open(written("notes.txt", "hello"));
  EXPECT_TRUE(holds(child<Banner>("messages").text(), "notes.txt"));
  EXPECT_EQ(window->windowTitle(), "run.json - Ridgeline");
  QMimeData data;
  data.setUrls({QUrl::fromLocalFile(name_of_file(written("cut.json", training_trace().substr(0, 4000))))});
  QDragEnterEvent enter({9, 9}, Qt::CopyAction, &data, Qt::LeftButton, {});
  QDropEvent drop({9, 9}, Qt::CopyAction, &data, Qt::LeftButton, {});
  QApplication::sendEvent(window.get(), &enter);
  QApplication::sendEvent(window.get(), &drop);
  settle();
  EXPECT_FALSE(child<Banner>("messages").isVisible());
  EXPECT_TRUE(child<Banner>("losses").isVisible());
  EXPECT_TRUE(holds(child<Banner>("losses").text(), "Incomplete"));
}

TEST_F(Window, ACancelledOpeningNeverArrives) {
  bool has_arrived = false;
  window->open(written("other.json", training_trace()), [&](TraceView&) { has_arrived = true; });
  child<ProgressStrip>("opening").cancel_button()->click();
  EXPECT_FALSE(window->is_busy());
  // Openings share a thread, so the first is over once the second is.
  open(in_folder("run.json"));
  EXPECT_FALSE(has_arrived);
  EXPECT_FALSE(child<Banner>("messages").isVisible());
}

TEST_F(Window, AnotherTraceMayArriveWhileAMenuIsOpen) {
  window->open(written("other.json", training_trace()));
  QContextMenuEvent event(QContextMenuEvent::Mouse, {9, 9}, {9, 9});
  QApplication::sendEvent(table().viewport(), &event);
  EXPECT_NE(QApplication::activePopupWidget(), nullptr);
  settle();
  EXPECT_EQ(window->windowTitle(), "other.json - Ridgeline");
}

TEST_F(Window, TheLayoutAndRecentFilesAreRemembered) {
  drag(timeline(), {timeline().names_width() - 2, 99}, {333, 99});
  window->close();
  start();
  for (QPushButton* button : child<WelcomePage>().findChildren<QPushButton*>()) {
    if (button->text().endsWith("run.json")) button->click();
  }
  settle();
  ASSERT_NE(window->view(), nullptr);
  EXPECT_EQ(timeline().names_width(), 333);
}

TEST_F(Window, TheNewestQuestionInterruptsAnEndlessOneOffThisThread) {
  Document& document = state().document();
  std::promise<void> has_started;
  std::vector<std::thread::id> answers;
  const auto deliver = [&](std::thread::id thread) { answers.push_back(thread); };
  document.ask(
      Purpose::count,
      [&](Timeline& timeline) {
        has_started.set_value();
        timeline.trace().database().execute(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n");
        return std::thread::id();
      },
      deliver);
  has_started.get_future().wait();
  document.ask(Purpose::count, [](Timeline&) { return std::this_thread::get_id(); }, deliver);
  settle();
  ASSERT_EQ(answers.size(), 1);
  EXPECT_NE(answers[0], std::this_thread::get_id());
  EXPECT_FALSE(child<Banner>("messages").isVisible());
}

}  // namespace
}  // namespace ridgeline::gui
