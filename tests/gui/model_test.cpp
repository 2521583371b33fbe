// What the window shows of steps, models, gaps and ranks, and what can be done with them.
#include <QClipboard>
#include <QComboBox>
#include <QMenu>

#include "tests/analyzer/made_trace.h"
#include "window_fixture.h"

namespace ridgeline::gui {
namespace {

constexpr int64_t kStep = 20 * kMs;

// Twelve steps of 20 ms, after a second of start-up. The GPU waits 5 ms for data, and the host then runs far ahead:
//   5.3 Attention  9.3 Mlp, in the range "block"  11.3 backward  15.3 clipping  16.3 the optimiser  18.3 idle
std::string model_trace() {
  KinetoFile file;
  file.add("cpu_op", "aten::empty", 0, 10);
  for (int step = 1; step <= 12; ++step) {
    const int us = 980'000 + 20'000 * step;
    const auto run = [&](const char* name, const char* kernel, int host_us, int gpu_us, int length) {
      file.add("cpu_op", name, us + host_us, 80);
      file.launch("kernel", kernel, us + host_us + 20, us + gpu_us, length);
    };
    file.add("user_annotation", fmt::format("ProfilerStep#{}", step), us, 20'000);
    file.add("user_annotation", "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", us + 100, 4900);
    file.add("python_function", "nn.Module: Net_0", us + 5010, 900);
    file.add("python_function", "model.py(3): forward", us + 5020, 880);
    file.add("python_function", "nn.Module: Attention_0", us + 5050, 200);
    run("aten::mm", "gemm", 5100, 5300, 4000);
    file.add("python_function", "nn.Module: Mlp_0", us + 5300, 300);
    file.add("user_annotation", "block", us + 5350, 200);
    run("aten::gelu", "activate", 5400, 9300, 2000);
    file.add("cpu_op", "autograd::engine::evaluate_function: MmBackward0", us + 6000, 200);
    run("aten::bmm", "gradient", 6050, 11'300, 4000);
    run("aten::clamp_", "clip", 6400, 15'300, 1000);
    file.add("user_annotation", "Optimizer.step#SGD.step", us + 6600, 200);
    run("aten::add_", "update", 6650, 16'300, step == 6 ? 3000 : 2000);
    file.add("cuda_runtime", "cudaStreamSynchronize", us + 7000, step == 6 ? 12'320 : 11'320);
  }
  return file.text();
}

class Model : public Window {
 protected:
  void SetUp() override {
    Window::SetUp();
    written("model.py", "import torch\nclass Net:\n    def forward(self, x):  # <b>\n        return x\n");
    open(written("model.json", model_trace()));
    first_view = view();
    show_time(at(5, 0), at(8, 0));
  }

  static int64_t at(int step, double ms) { return 1000 * kMs + (step - 1) * kStep + std::llround(ms * kMs); }
  void show_time(int64_t from_ns, int64_t to_ns) const {
    state().navigation().jump_to({from_ns, to_ns});
    settle();
  }

  // The boxes of a level that start in step 6, each with the milliseconds at which it starts and ends.
  [[nodiscard]] std::string boxes_of(ModelLevel level) const {
    std::string text;
    for (const LanePicture::Box& box : timeline().frame().models.begin()->second.at(level).boxes) {
      if (box.start >= at(6, 0) && box.start < at(7, 0))
        text +=
            fmt::format("{} {:.1f}-{:.1f};", timeline().frame().looks[box.look].name,
                        static_cast<double>(box.start - at(6, 0)) / kMs, static_cast<double>(box.end - at(6, 0)) / kMs);
    }
    return text;
  }
  [[nodiscard]] QPoint on_model(int64_t time_ns, ModelLevel level) const {
    const std::span<const ModelLevel> levels = timeline().rows().levels_of(row_named("Model").value().node);
    return point_at(time_ns, "Model", static_cast<int>(std::ranges::find(levels, level) - levels.begin())) +
           QPoint(0, 3);
  }
  // Near the top of a device's row, clear of its captions.
  [[nodiscard]] QPoint on_device(int64_t time_ns, const std::string& row = "GPU") const {
    return point_at(time_ns, row) + QPoint(0, 1);
  }
  [[nodiscard]] QColor colour_of_device(int64_t time_ns, const std::string& row = "GPU") const {
    return timeline().grab().toImage().pixelColor(on_device(time_ns, row));
  }

  void choose_from_menu(QPoint point, const QString& text) const {
    QTest::mouseClick(&timeline(), Qt::RightButton, {}, point);
    settle();
    auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
    ASSERT_NE(menu, nullptr);
    const QList<QAction*> actions = menu->actions();
    const auto action =
        std::ranges::find_if(actions, [&](const QAction* each) { return each->iconText().startsWith(text); });
    ASSERT_NE(action, actions.end());
    click(*menu, menu->actionGeometry(*action).center());
    window->activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(window.get()));
  }

  Times first_view;
};

TEST_F(Model, OpensOnThreeUsualStepsWithTheSummary) {
  EXPECT_GT(first_view.first, at(1, -2));
  EXPECT_NEAR(first_view.second - first_view.first, 3 * kStep, 3 * kMs);
  EXPECT_EQ(window->view()->pane().objectName(), "summary");
  EXPECT_TRUE(row_named("Steps").value().is_pinned);
  EXPECT_EQ(timeline().frame().steps.at(1).labels.at(0), "Step 6, training, 20.0 ms");
  press(Qt::Key_Home);
  EXPECT_EQ(timeline().frame().steps.at(0).labels.at(1), "before the first step");
}

TEST_F(Model, AClickSelectsAStepAndBracketsMoveBetweenSteps) {
  show_pane("ops");
  click(timeline(), point_at(at(6, 9), "Steps"));
  EXPECT_TRUE(holds(details(), "Step 6"));
  EXPECT_TRUE(holds(details(), "4.90 ms\ndata loading"));
  EXPECT_TRUE(column("Self GPU").starts_with("4.00 ms|4.00 ms|3.00 ms|"));
  for (int i = 0; i < 3; ++i) press(Qt::Key_BracketRight);
  EXPECT_EQ(state().step(), 9);
  EXPECT_TRUE(view().first <= at(9, 0) && view().second >= at(10, 0));
  EXPECT_TRUE(column("Self GPU").starts_with("4.00 ms|4.00 ms|2.00 ms|"));
  press(Qt::Key_BracketLeft);
  show_pane("steps");
  EXPECT_EQ(table().model()->rowCount(), 12);
  EXPECT_EQ(table().selected_title(), "8");
  press(Qt::Key_Escape);
  EXPECT_FALSE(state().range());
}

TEST_F(Model, AnyTwoStepsCanBeCompared) {
  click(timeline(), point_at(at(7, 9), "Steps"));
  click(timeline(), point_at(at(6, 9), "Steps"), Qt::ControlModifier);
  ASSERT_EQ(window->view()->pane().objectName(), "diff");
  EXPECT_TRUE(column("Name").starts_with("add_|"));
  EXPECT_TRUE(column("Before").starts_with("2.00 ms|"));
  EXPECT_TRUE(column("After").starts_with("3.00 ms|"));
}

TEST_F(Model, PassesRangesModulesAndOperatorsLieWhereTheGpuRunsThem) {
  EXPECT_EQ(boxes_of({ModelTier::pass}), "forward 5.3-11.3;backward 11.3-15.3;optimizer 16.3-19.3;");
  EXPECT_EQ(boxes_of({ModelTier::range}), "block 9.3-11.3;");
  EXPECT_EQ(boxes_of({ModelTier::module, 0}), "Net_0 5.3-11.3;");
  EXPECT_EQ(boxes_of({ModelTier::module, 1}), "Attention_0 5.3-9.3;Mlp_0 9.3-11.3;");
  EXPECT_TRUE(boxes_of({ModelTier::op}).starts_with("aten::mm 5.3-9.3;aten::gelu 9.3-11.3;aten::bmm"));
  EXPECT_LE(row_named("Model").value().bottom(), row_named("Stream").value().top);
  show_time(at(6, 5), at(6, 7));
  EXPECT_TRUE(boxes_of({ModelTier::pass}).starts_with("forward 5.3-"));
  click(timeline(), on_model(at(6, 6.5), {ModelTier::module, 0}));
  EXPECT_TRUE(holds(details(), "6.00 ms in 2 launches"));
  press(Qt::Key_F);
  EXPECT_EQ(view(), Times(at(6, 4.7), at(6, 11.9)));
}

TEST_F(Model, SearchMatchesModulesAndFiles) {
  for (const auto& [text, finds_mlp] : {std::pair("attention_0", false), {"model.py", true}}) {
    window->view()->bar().set_search(text);
    settle();
    EXPECT_EQ(colour_at(at(6, 8)), theme().highlight) << text;
    EXPECT_EQ(colour_at(at(6, 10)), finds_mlp ? theme().highlight : theme().dimmed) << text;
    EXPECT_EQ(colour_at(at(6, 13)), theme().dimmed) << text;
  }
  window->view()->bar().set_search("Mlp");
  settle();
  // The module, and in it an operator, a launch and a kernel.
  EXPECT_EQ(child<QLabel>("matches").text(), "48 matches");
}

TEST_F(Model, AGapHasItsCausesColourItsReasonAndTheLaunchThatEndsIt) {
  EXPECT_EQ(colour_of_device(at(6, 3)), colour_of(IdleCause::data_loading));
  EXPECT_EQ(colour_of_device(at(6, 8)), colour_of(Account::compute));
  EXPECT_EQ(colour_of_device(at(5, 19)), colour_of(IdleCause::host_other));
  EXPECT_TRUE(holds(tooltip_at(on_device(at(6, 3))), "70% enumerate(DataLoader)"));
  click(timeline(), on_device(at(6, 3)));
  for (const char* fact :
       {"Idle for 7.00 ms", "Ended by\ngemm", "cudaLaunchKernel in aten::mm", "20.0 ms\nProfilerStep#6"})
    EXPECT_TRUE(holds(details(), fact));
  press(Qt::Key_L);
  EXPECT_EQ(state().selected().value().start, at(6, 5.12));
}

TEST_F(Model, AWaitForALoaderLeadsToItsWorkersFunction) {
  MadeTrace made;
  for (int64_t step = 0; step < 5; ++step) {
    const int64_t start = step * kStep;
    made.enter_process(1);
    made.slice(SliceKind::range, "step", start, start + kStep);
    made.slice(SliceKind::range, "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", start,
               start + 15 * kMs);
    made.host_sample("", start, start + 15 * kMs);
    made.launch(step, start + 15 * kMs, start + 15 * kMs + 9000);
    made.kernel("k", step, start + 15 * kMs + 10'000, start + kStep);
    for (const int64_t worker : {2, 3}) {
      made.enter_process(worker);
      made.host_sample(worker == 3 ? "decode_jpeg" : "", start, start + kStep);
    }
  }
  made.trace();
  open(made.path());
  press(Qt::Key_Home);
  EXPECT_TRUE(row_named("2 processes without GPU work").value().is_folded);
  EXPECT_EQ(colour_at(47 * kMs, "Samples of thread 1"), theme().dimmed);
  EXPECT_TRUE(holds(tooltip_at(on_device(47 * kMs)), "decode_jpeg (data.py:7): data loading"));
  click(timeline(), on_device(47 * kMs));
  EXPECT_TRUE(holds(details(), "in a worker"));
  press(Qt::Key_Down, Qt::AltModifier);
  EXPECT_TRUE(holds(details(), "train.py(2): main"));
  EXPECT_EQ(state().details()->title, "decode_jpeg");
  EXPECT_TRUE(row_named("Samples of thread 3"));
  window->view()->bar().set_search("main");
  settle();
  EXPECT_EQ(child<QLabel>("matches").text(), "5 matches");
}

TEST_F(Model, AWaitBetweenStreamsHasAnArrowAndTheCriticalPathGoesThroughIt) {
  KinetoFile file;
  for (int us = 0; us < 80'000; us += 10'000) {
    file.add("user_annotation", "step", us, 10'000);
    file.launch("kernel", "infer", us + 100, us + 150, 5000);
    file.launch("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", us + 200, us + 5155, 4000, 13);
    file.launch("kernel", "aside", us + 300, us + 350, 1000, 20);
    file.add("cuda_runtime", "cudaDeviceSynchronize", us + 400, 8770);
  }
  open(written("streams.json", file.text()));
  show_time(30 * kMs, 40 * kMs);
  EXPECT_EQ(colour_of_device(37 * kMs), colour_of(Account::copy));
  ASSERT_EQ(timeline().explanations().waits.size(), 1);
  EXPECT_EQ(Times(timeline().explanations().waits[0].from_ns, timeline().explanations().waits[0].to_ns),
            Times(35'150'000, 35'155'000));
  click(timeline(), point_at(37 * kMs, "Stream 13"));
  EXPECT_TRUE(holds(details(), "Waits for\ninfer on Stream 7"));
  press(Qt::Key_Escape);
  const auto is_underlined = [&](int64_t time_ns, const char* stream) {
    const QPoint bottom = point_at(time_ns, stream, 1) - QPoint(0, 3);
    return timeline().grab().toImage().pixelColor(bottom) == theme().highlight;
  };
  EXPECT_FALSE(is_underlined(33 * kMs, "Stream 7"));
  press(Qt::Key_P);
  EXPECT_TRUE(is_underlined(33 * kMs, "Stream 7"));
  EXPECT_TRUE(is_underlined(37 * kMs, "Stream 13"));
  EXPECT_FALSE(is_underlined(31 * kMs, "Stream 20"));
}

TEST_F(Model, TheModulesPaneHasAFlameGraphAndATreeThatFolds) {
  show_pane("modules");
  EXPECT_TRUE(holds(window->view()->pane().findChild<QLabel*>("headline")->text(), "Net_0.Attention_0 takes 31%"));
  auto& flames = child<FlameGraph>();
  const ModuleFigure::Box mlp = *std::ranges::find(flames.modules().boxes, "Mlp_0", &ModuleFigure::Box::name);
  EXPECT_NEAR(flames.area_of(mlp).width() / flames.width(), 24.0 / 157, 0.01);
  click(flames, flames.area_of(mlp).center().toPoint());
  EXPECT_EQ(colour_at(at(6, 10)), theme().highlight);
  EXPECT_EQ(table().currentIndex().data().toString().trimmed(), "Mlp_0");
  const QRect net = table().visualRect(table().model()->index(1, 0));
  click(*table().viewport(), {8, net.center().y()});
  EXPECT_EQ(column("Module"), "(no module)|Net_0");
  click(*table().viewport(), {8, net.center().y()});
  EXPECT_EQ(table().model()->rowCount(), 4);
}

TEST_F(Model, TheIdlePaneGivesEachReasonTheColourOfItsGaps) {
  show_pane("idle");
  EXPECT_EQ(table().model()->index(0, section("Cause")).data(Qt::DecorationRole).value<QColor>(),
            colour_of_device(at(6, 3)));
  EXPECT_TRUE(column("Waiting for").starts_with("enumerate(DataLoader)"));
}

TEST_F(Model, ACollectiveIsOutlinedOnEveryRankWithTheLastToArrive) {
  fs::create_directory(in_folder("job"));
  for (int rank = 0; rank < 3; ++rank) {
    KinetoFile file;
    const int busy_us = rank == 1 ? 7000 : 2000;
    for (int us = 0; us < 60'000; us += 10'000) {
      file.add("user_annotation", "step", us, 10'000);
      file.launch("kernel", "gemm", us + 100, us + 200, busy_us);
      file.launch("kernel", "ncclKernel_AllReduce", us + 150, us + 200 + busy_us,
                  8000 - busy_us + (us == 30'000 && rank != 1 ? 50 : 0));
    }
    written(fmt::format("job/{}.json", rank),
            file.text(fmt::format(R"("distributedInfo":{{"rank":{},"world_size":3}},)", rank)));
  }
  open(in_folder("job"));
  press(Qt::Key_Home);
  EXPECT_EQ(colour_of_device(15 * kMs, "Rank 0"), colour_of(Account::communication));
  EXPECT_EQ(colour_of_device(15 * kMs, "Rank 1"), colour_of(Account::compute));
  click(timeline(), on_device(15 * kMs, "Rank 2"));
  EXPECT_TRUE(holds(details(), "Rank 1, of 3 ranks"));
  show_pane("ranks");
  window->view()->pane().findChild<QComboBox*>("--by")->setCurrentText("By collective");
  settle();
  EXPECT_EQ(column("Last to arrive"), "1|1|1|1|1|1");
  click(*table().viewport(), table().visualRect(table().model()->index(0, 0)).center());
  const auto edge_of = [&](const char* rank) {
    return timeline().grab().toImage().pixelColor(point_at(38 * kMs, rank) - QPoint(0, 1));
  };
  EXPECT_EQ(edge_of("Rank 0"), theme().text);
  EXPECT_EQ(edge_of("Rank 1"), theme().highlight);
  EXPECT_EQ(edge_of("Rank 2"), theme().text);
}

TEST_F(Model, TheExplainPaneFollowsTheSelectedKernel) {
  show_pane("explain");
  click(timeline(), point_at(at(6, 10)));
  EXPECT_EQ(column("Kernel"), "activate");
}

TEST_F(Model, ARowsEventsAreListedFromTheLongest) {
  show_pane("kernels");
  click(*table().viewport(), table().visualRect(table().model()->index(2, 0)).center());
  auto& list = child<QTreeWidget>("longest");
  ASSERT_EQ(list.topLevelItemCount(), 12);
  click(*list.viewport(), list.visualItemRect(list.topLevelItem(0)).center());
  EXPECT_EQ(state().selected().value().start, at(6, 16.3));
  press(Qt::Key_Escape);
  choose_from_menu({40, row_named("Stream").value().top + 5}, "List the row's events");
  EXPECT_EQ(list.topLevelItemCount(), 60);
  EXPECT_EQ(list.topLevelItem(0)->text(2), "gemm");
}

TEST_F(Model, DetailsShowTheSourceAndAnEditorOpensIt) {
  click(timeline(), point_at(at(6, 8)));
  EXPECT_TRUE(holds(details(), "3\n    def forward(self, x):  # <b>"));
  qputenv("RIDGELINE_EDITOR", "cp {file} {file}.{line}");
  choose_from_menu(point_at(at(6, 8)), "Open the source");
  qunsetenv("RIDGELINE_EDITOR");
  EXPECT_TRUE(QTest::qWaitFor([&] { return fs::exists(in_folder("model.py.3")); }));
}

TEST_F(Model, AnInspectedKernelHasItsCauseFirstAndItsStallsOnItsLines) {
  const fs::path tests = RIDGELINE_TESTS;
  fs::copy(tests / "fixtures/h200_kernel_faults.json.gz", in_folder("faults.json.gz"));
  fs::copy(tests / "programs/kernel_faults.cu", in_folder("kernel_faults.cu"));
  open(in_folder("faults.json.gz"));
  window->view()->bar().set_search("count_large<false>");
  state().go_to_match(Order::forward);
  settle();
  EXPECT_EQ(state().details()->sections.at(0).facts.at(1).name, "Cause");
  const SourceLines source = state().details()->source.value();
  EXPECT_EQ(source.file.filename(), "kernel_faults.cu");
  EXPECT_TRUE(holds(details(), "↑ " + shown(source.lines.at(source.line).note)));
  EXPECT_TRUE(holds(shown(source.lines.at(source.line).note), "% of its warps' time, mostly waiting"));
}

TEST_F(Model, ARangeOverABusyGpuListsTheOperatorsThatOwnItsKernels) {
  show_pane("ops");
  drag(timeline(), point_at(at(6, 9)), point_at(at(6, 15)), Qt::ShiftModifier);
  EXPECT_TRUE(column("Name").starts_with("aten::bmm|aten::gelu"));
  EXPECT_TRUE(column("Self GPU").starts_with("4.00 ms|2.00 ms"));
  EXPECT_TRUE(column("On the GPU").starts_with("1|1"));
  EXPECT_TRUE(column("On the host").starts_with("0|0"));
  state().set_baseline({.step = 5});
  show_pane("diff");
  EXPECT_TRUE(holds(shown(column("After")), "4.00 ms"));
  EXPECT_TRUE(holds(window->view()->pane().findChild<QPlainTextEdit*>()->toPlainText() +
                        window->view()->pane().findChild<QLabel*>("headline")->text(),
                    "13.0 ms to 6.00 ms"));
}

TEST_F(Model, StepsKeepTheirNumbersAndCountsInARangeThoughTheHostRunsAhead) {
  KinetoFile file;
  for (int step = 0; step < 10; ++step) {
    file.add("user_annotation", fmt::format("ProfilerStep#{}", step), 100 * step, 100);
    for (const int half : {0, 1})
      file.launch("kernel", "k", 100 * step + 10 + 40 * half, 100 + 10'000 * step + 5000 * half, 5000);
  }
  open(written("ahead.json", file.text()));
  press(Qt::Key_Home);
  show_pane("steps");
  drag(timeline(), point_at(40'400'000), point_at(69'900'000), Qt::ShiftModifier);
  EXPECT_EQ(column("Step"), "5|6|7");
  EXPECT_EQ(column("Launches"), "2|2|2");
}

TEST_F(Model, KeysAndTheMenuLeadToParentChildAndLaunch) {
  click(timeline(), point_at(at(6, 13)));
  const auto title_after = [&](Qt::Key key, Qt::KeyboardModifiers modifiers) {
    press(key, modifiers);
    return state().details()->title;
  };
  EXPECT_EQ(title_after(Qt::Key_L, {}), "cudaLaunchKernel");
  EXPECT_EQ(title_after(Qt::Key_Up, Qt::AltModifier), "aten::bmm");
  EXPECT_EQ(title_after(Qt::Key_Down, Qt::AltModifier), "cudaLaunchKernel");
  EXPECT_EQ(title_after(Qt::Key_L, {}), "gradient");
  show_time(at(5, 0), at(8, 0));
  choose_from_menu(point_at(at(6, 10)), "Go to the parent");
  EXPECT_EQ(state().details()->title, "aten::gelu");
}

TEST_F(Model, TheViewIsSavedAsAPictureAndCopiedAsACommand) {
  click(timeline(), point_at(at(6, 9), "Steps"));
  choose_from_menu({40, 4}, "Copy the command");
  EXPECT_EQ(QApplication::clipboard()->text().toStdString(),
            "prof-view " + in_folder("model.json").string() + " --view 1.08s:1.14s --pane summary --select-step 6");
  const QSize size = window->view()->size();
  choose_file(Qt::Key_P, Qt::ControlModifier, in_folder("view.png"));
  EXPECT_EQ(QImage(name_of_file(in_folder("view.png"))).size(), size);
}

TEST_F(Model, WasdWorksFromAnyPaneButNotWhileTyping) {
  show_pane("kernels");
  for (QWidget* focus :
       std::initializer_list<QWidget*>{&table(), &child<PaneTabs>(), window->view()->pane().findChild<QLineEdit*>()}) {
    focus->setFocus();
    const Times before = view();
    press(Qt::Key_D);
    EXPECT_EQ(view() == before, focus->inherits("QLineEdit"));
  }
}

TEST_F(Model, OnALaptopFindingsAreInSightNoColumnIsLostAndTheTabsStayStill) {
  window->resize(1366, 768);
  settle();
  EXPECT_FALSE(child<DetailsView>().isVisible());
  const QToolButton* finding = window->view()->pane().findChild<QToolButton*>("data_loading");
  ASSERT_NE(finding, nullptr);
  EXPECT_FALSE(finding->visibleRegion().isEmpty());
  auto& tabs = child<PaneTabs>();
  const auto place_of_tabs = [&] {
    return std::pair(tabs.mapTo(window.get(), tabs.tabRect(tabs.count() - 1).bottomRight()), tabs.size());
  };
  const auto place = place_of_tabs();
  EXPECT_LT(place.first.x(), 1366);
  for (int tab = tabs.count() - 1; tab >= 0; --tab) {
    click(tabs, tabs.tabRect(tab).center());
    EXPECT_EQ(place_of_tabs(), place) << tab;
  }
  for (const char* name : {"idle", "kernels", "modules"}) {
    show_pane(name);
    for (int i = 0; i < table().model()->columnCount(); ++i) EXPECT_FALSE(table().isColumnHidden(i)) << name << i;
  }
  click(timeline(), point_at(at(6, 8)));
  EXPECT_TRUE(child<DetailsView>().isVisible());
  EXPECT_EQ(place_of_tabs(), place);
}

TEST(Colours, EachHasOneMeaning) {
  std::vector<QRgb> colours{theme().highlight.rgb(), theme().accent.rgb()};
  for (size_t i = 0; i < kAccountNames.size(); ++i) colours.push_back(colour_of(static_cast<Account>(i)).rgb());
  for (size_t i = 0; i < kIdleCauseNames.size(); ++i) colours.push_back(colour_of(static_cast<IdleCause>(i)).rgb());
  for (const Bound bound : {Bound::compute, Bound::bandwidth, Bound::latency, Bound::neither})
    colours.push_back(colour_of(bound).rgb());
  EXPECT_EQ(std::set(colours.begin(), colours.end()).size(), colours.size());
  EXPECT_EQ(colour_of(Bound::communication), colour_of(Account::communication));
  for (size_t hue = 0; hue < 50; ++hue)
    EXPECT_GT(colour_of_hue(hue).hsvHue(), 60) << "a name's colour is warm, like an idle GPU's";
}

}  // namespace
}  // namespace ridgeline::gui
