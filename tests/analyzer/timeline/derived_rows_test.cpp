// The rows that a timeline works out: steps, models and gaps.
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <random>

#include "analyzer/timeline/explanations.h"
#include "analyzer/timeline/frame.h"
#include "analyzer/timeline/source_lines.h"
#include "tests/analyzer/made_trace.h"

namespace ridgeline {
namespace {

constexpr int64_t kStepNs = 1'000'000;

// Each step loads data, launches from an operator and waits, for times that vary.
class VariedSteps : public testing::Test {
 protected:
  VariedSteps() {
    std::mt19937_64 random(7);  // NOLINT(bugprone-random-generator-seed): the same trace every time
    for (int64_t step = 0; step < 600; ++step) {
      const int64_t start = step * kStepNs;
      const int64_t loaded = start + 100'000 + static_cast<int64_t>(random() % 200'000);
      made.slice(SliceKind::range, "step", start, start + kStepNs);
      made.slice(SliceKind::range, "load_data", start + 1000, loaded);
      made.slice(SliceKind::op, "aten::mm", loaded + 50'000, loaded + 90'000);
      made.launch(step, loaded + 70'000, loaded + 80'000);
      made.kernel("gemm", step, loaded + 95'000, loaded + 400'000);
    }
  }

  MadeTrace made;
  Timeline timeline() { return {made.path(), std::make_shared<Outline>(made.trace())}; }
};

TEST_F(VariedSteps, AnIndexWithLittleRoomStillFindsEveryStep) {
  const StepIndex index(made.trace(), 40);
  ASSERT_EQ(index.step_count(), 600);
  for (const int64_t number : {1, 2, 317, 600}) {
    EXPECT_EQ(index.step_numbered(made.trace(), number).value().run.from, (number - 1) * kStepNs);
    EXPECT_EQ(index.step_at(made.trace(), number * kStepNs - 1).value().number, number);
  }
  EXPECT_FALSE(index.step_numbered(made.trace(), 601));
  EXPECT_EQ(length_of(index.usual_view().value()), 3 * kStepNs);
}

TEST_F(VariedSteps, NarrowStepsAreOneBoxThatLevelsThem) {
  const std::vector<StepBox> all = step_boxes(timeline(), {{10 * kStepNs, 590 * kStepNs}, 1000});
  ASSERT_EQ(all.size(), 1);
  EXPECT_EQ(all[0].labels[0], "Steps 11 to 590, 580 ms");
  const std::vector<StepBox> few = step_boxes(timeline(), {{10 * kStepNs, 30 * kStepNs}, 1000});
  ASSERT_EQ(few.size(), 20);
  EXPECT_EQ(few[4].labels.back(), "15");
}

TEST_F(VariedSteps, TheColoursOfGapsAddUpToTheLedgersWhetherOrNotEventsAreRead) {
  Timeline open = timeline();
  const TrackNode& device = open.outline().tree.all_devices;
  const Viewport view{{100 * kStepNs, 160 * kStepNs}, 1500};
  Ledger ledger;
  for (const StepRun& run : open.outline().steps.runs_in(made.trace(), device.process, device.device, view.time))
    ledger.add(run.step.ledger);
  const Activity activity = activity_of(open, device, view);
  for (const int64_t most_events : {0, 100'000}) {
    const GapPicture picture = gap_picture(open, device, view, most_events);
    for (size_t cause = 0; cause < kIdleCauseNames.size(); ++cause) {
      double pixels = 0;
      for (int x = 0; x < view.width; ++x) pixels += picture.causes[x].at(cause) * (1 - activity.busy[x]);
      EXPECT_NEAR(pixels, static_cast<double>(ledger.idle_by_cause.at(cause)) / view.ns_per_pixel(), 3)
          << kIdleCauseNames.at(cause);
    }
  }
}

TEST(Gaps, AreTheDoingOfTheThreadThatEndsThemEvenIfThatIsOutOfView) {
  MadeTrace made;
  made.launch(1, 0, 10);
  made.kernel("first", 1, 20, 100);
  made.slice(SliceKind::range, "load_data", 0, 9000);
  made.slice(SliceKind::op, "aten::slow", 50, 9000, 2);
  made.launch(2, 8900, 8950, CallRole::launch, 2);
  made.kernel("second", 2, 9000, 9100);
  Timeline timeline(made.path(), std::make_shared<Outline>(made.trace()));
  const GapPicture picture = gap_picture(timeline, timeline.outline().tree.all_devices, {{2000, 3000}, 100}, 1000);
  EXPECT_EQ(picture.causes[50].at(static_cast<size_t>(IdleCause::operators)), 1);
  EXPECT_EQ(picture.captions.at(0).text, "aten::slow");
}

TEST(Gaps, HaveNoCausesInATraceWithoutTheHost) {
  MadeTrace made;
  for (int i = 0; i < 20; ++i) made.kernel("k", i, i * kStepNs, i * kStepNs + 1000);
  Timeline timeline(made.path(), std::make_shared<Outline>(made.trace()));
  const GapPicture picture =
      gap_picture(timeline, timeline.outline().tree.all_devices, {timeline.outline().time, 2000}, 1000);
  EXPECT_EQ(std::ranges::count(picture.causes, GapPicture::Shares{}), 2000);
  EXPECT_TRUE(picture.captions.empty());
}

TEST(TrackTree, FoldsStreamsWithLittleWorkBelowTheBusyOnes) {
  MadeTrace made;
  for (int stream = 0; stream < 50; ++stream) made.kernel("once", stream, stream, stream + 1, stream);
  made.kernel("busy", 99, 100, kStepNs, 99);
  const Outline outline(made.trace());
  std::vector<std::string> names;
  for (const TrackNode& node : outline.tree.nodes) {
    if (node.depth == 1 && node.kind != TrackNode::Kind::model) names.push_back(node.name);
  }
  EXPECT_EQ(names, (std::vector<std::string>{"Stream 99", "50 streams with little work"}));
}

TEST(ModelRows, ARangeLiesOnEachStreamOnlyWhereItsWorkThereDoes) {
  MadeTrace made;
  made.slice(SliceKind::range, "both", 0, 100);
  for (const int i : {1, 2, 3}) made.launch(i, 10 * i, 10 * i + 5);
  made.kernel("a", 1, 1000, 2000);
  made.kernel("b", 2, 2500, 3000);
  made.kernel("c", 3, 6000, 9000, 8);
  Timeline timeline(made.path(), std::make_shared<Outline>(made.trace()));
  std::vector<TimeRange> times;
  for (const TrackNode& node : timeline.outline().tree.nodes) {
    if (node.kind != TrackNode::Kind::model) continue;
    for (const ModelPart& part : model_parts(timeline, node, {{0, 10'000}, 1000}, nullptr)) times.push_back(part.time);
  }
  ASSERT_EQ(times.size(), 2);
  EXPECT_EQ((SqlRows{{times[0].from, times[0].to}, {times[1].from, times[1].to}}),
            (SqlRows{{1000, 3000}, {6000, 9000}}));
}

TEST(ModelRows, ALayersNumberGoesWithItsList) {
  using Levels = std::vector<std::string>;
  EXPECT_EQ(levels_of_module("Net.layers.3.mlp"), (Levels{"Net", "layers.3", "mlp"}));
  EXPECT_EQ(levels_of_module("Sequential.0"), (Levels{"Sequential", "0"}));
  EXPECT_EQ(levels_of_module("jit(step)/jvp(a.b)/Dense_0"), (Levels{"jit(step)", "jvp(a.b)", "Dense_0"}));
  EXPECT_EQ(levels_of_module("a.b.c.d.e.f.g.h").back(), "f.g.h");
}

TEST(SourceLines, AreReadOnlyFromPlainFilesThatHaveTheLine) {
  const fs::path folder = testing::TempDir();
  const std::string name = "source-" + std::to_string(getpid());
  const auto line_of = [&](const std::string& file, int64_t line) {
    const std::optional<SourceLines> source = source_around({file, line}, {}, folder);
    return source ? source->lines.at(line).text : "none";
  };
  write_whole_file(folder / name, "\xef\xbb\xbfone\r\ntwo \x1b\r\n");
  EXPECT_EQ(line_of("/elsewhere/" + name, 1), "one");
  EXPECT_EQ(line_of(folder / name, 2), "two \\x1b");
  EXPECT_EQ(line_of(folder / name, 3), "none");
  fs::remove(folder / name);
  ASSERT_EQ(mkfifo((folder / name).c_str(), 0600), 0);
  EXPECT_EQ(line_of(folder / name, 1), "none");
  fs::remove(folder / name);
  EXPECT_EQ(line_of("/dev/zero", 1), "none");
}

TEST(TraceWriter, StoresEachOf300000LabelsOnceWhenTheyComeRoundAgain) {
  MadeTrace made;
  TraceWriter& writer = made.ingest().writer();
  const Id name = writer.text("aten::mm");
  Id last = 0;
  for (int i = 0; i < 2 * 300'000; ++i) last = writer.label({.name = name, .category = i % 300'000});
  EXPECT_EQ(last, 300'000);
}

}  // namespace
}  // namespace ridgeline
