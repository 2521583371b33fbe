#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "analyzer/model/kernels/occupancy.h"
#include "analyzer/table/report.h"
#include "analyzer/timeline/details.h"
#include "analyzer/timeline/frame.h"
#include "analyzer/timeline/glances.h"
#include "analyzer/timeline/histogram.h"
#include "analyzer/timeline/ruler.h"
#include "tests/analyzer/made_trace.h"

namespace ridgeline {
namespace {

constexpr int64_t kHour = 3'600'000'000'000;

Timeline timeline_of(MadeTrace& made) {
  const auto outline = std::make_shared<Outline>(made.trace());
  return {made.path(), outline};
}

// Bursts of kernels of all lengths on two streams, hours into a run. Every 997th is called "rare".
class RandomKernels : public testing::TestWithParam<unsigned> {
 protected:
  struct Kernel {
    int64_t start;
    int64_t end;
    int stream;
    bool is_rare;
  };

  RandomKernels() {
    std::array<int64_t, 2> now{5 * kHour, 5 * kHour};
    for (int i = 0; i < 12'000; ++i) {
      const int stream = below(8) == 0 ? 1 : 0;
      const int64_t start = now.at(stream) + (below(700) == 0 ? below(30'000'000) : below(3000 << 3 * stream));
      now.at(stream) = start + (below(200) == 0 ? below(1'000'000) : below(4000));
      kernels.push_back({start, now.at(stream), stream, i % 997 == 0});
      made.kernel(i % 997 == 0 ? "Rare" : "common" + std::to_string(below(20)), i, start, now.at(stream), stream);
    }
    std::ranges::sort(kernels, {}, &Kernel::start);
  }

  int64_t below(int64_t limit) { return std::uniform_int_distribution<int64_t>(0, limit - 1)(random); }

  Viewport any_view() {
    const int64_t span = 100 + below(int64_t{1} << (8 + below(23)));
    const int64_t from = kernels[below(std::ssize(kernels))].start - below(span);
    return {{from, from + span}, 100 + static_cast<int>(below(300))};
  }

  // Within `pixels` of the middle of a column.
  bool has_kernel_near(const Viewport& view, int x, double pixels,
                       const std::function<bool(const Kernel&)>& counts) const {
    const int64_t from = view.time_at(x + 0.5 - pixels) - 1;
    const int64_t to = view.time_at(x + 0.5 + pixels) + 1;
    return std::ranges::any_of(
        kernels, [&](const Kernel& each) { return each.start <= to && each.end >= from && counts(each); });
  }

  std::mt19937_64 random{GetParam()};
  MadeTrace made{{.events_per_tile = 1000}};
  std::vector<Kernel> kernels;
};

INSTANTIATE_TEST_SUITE_P(Seeds, RandomKernels, testing::Values(1, 2, 3));

TEST_P(RandomKernels, EveryLevelKeepsEveryEventInFewItems) {
  Timeline timeline = timeline_of(made);
  ASSERT_GT(made.trace().database().integer("SELECT count(*) FROM lane_blocks"), 20);
  for (int level = 8; level < 40; ++level) {
    int64_t events = 0;
    for (const Id lane : made.trace().lanes_of<WorkRow>()) {
      int64_t items = 0;
      timeline.lanes().for_each_span(lane, {}, level, [&](const Span& span) {
        events += span.count;
        ++items;
      });
      EXPECT_LE(items, std::max<int64_t>(512, 2 * ((kernels.back().start - kernels[0].start) >> level) + 2));
    }
    EXPECT_EQ(events, std::ssize(kernels)) << level;
  }
}

TEST_P(RandomKernels, AFrameShowsEveryKernelAndEveryGap) {
  Timeline timeline = timeline_of(made);
  const Id lane = timeline.outline().tree.all_devices.lanes.at(0);
  for (int round = 0; round < 30; ++round) {
    const Viewport view = any_view();
    const LanePicture picture = frame_of(timeline, {view, {lane}}).lanes.at(lane);
    std::vector<bool> is_drawn(view.width);
    for (int x = 0; x < view.width; ++x) {
      is_drawn[x] = (!picture.columns.empty() && picture.columns[x].coverage > 0) ||
                    std::ranges::any_of(picture.boxes, [&](const auto& box) {
                      return view.x_of(box.start) < x + 1 && view.x_of(box.end) > x;
                    });
      const bool is_explained =
          !is_drawn[x] || has_kernel_near(view, x, 1.1, [](const Kernel& each) { return each.stream == 0; });
      ASSERT_TRUE(is_explained) << round << " " << x;
    }
    for (const Kernel& kernel : kernels) {
      const double x = view.x_of(kernel.start + (kernel.end - kernel.start) / 2);
      if (kernel.stream != 0 || x < 1 || x >= view.width - 1) continue;
      ASSERT_TRUE(is_drawn[static_cast<int>(x - 0.1)] || is_drawn[static_cast<int>(x + 0.1)]) << round << " " << x;
    }
  }
}

TEST_P(RandomKernels, ActivityAddsUpToBusyTime) {
  Timeline timeline = timeline_of(made);
  for (int round = 0; round < 30; ++round) {
    const Viewport view = any_view();
    const Selection selection(made.trace(), {view.time});
    const int64_t busy_ns = selection.device_times(selection.work_totals(Medians::unneeded))[0].busy_ns;
    const std::vector<float> activity = activity_of(timeline, timeline.outline().tree.all_devices, view).busy;
    EXPECT_NEAR(std::accumulate(activity.begin(), activity.end(), 0.0),
                static_cast<double>(busy_ns) / view.ns_per_pixel(), 0.02 * view.width)
        << round;
  }
}

TEST_P(RandomKernels, SearchVisitsEveryMatchInOrderAndWraps) {
  Timeline timeline = timeline_of(made);
  std::vector<int64_t> starts;
  for (const Kernel& kernel : kernels) {
    if (kernel.is_rare) starts.push_back(kernel.start);
  }
  EXPECT_EQ(count_matches(timeline, {"rAR"}), std::ssize(starts));
  for (const Order order : {Order::forward, Order::backward}) {
    EventRef at{.start = order == Order::forward ? 0 : 9 * kHour};
    for (size_t i = 0; i <= starts.size(); ++i) {
      at = next_match(timeline, {"rAR"}, at, order).value();
      EXPECT_EQ(at.start, starts[i % starts.size()]);
    }
    std::ranges::reverse(starts);
  }
  EXPECT_FALSE(next_match(timeline, {"absent"}, {}, Order::forward));
}

TEST_P(RandomKernels, MarksAreWhereTheMatchesAreAndNowhereElse) {
  Timeline timeline = timeline_of(made);
  for (int round = 0; round < 30; ++round) {
    const Viewport view = round == 0 ? Viewport{timeline.outline().time, 20} : any_view();
    std::vector<TimeRange> marks;
    for (const auto& [lane, found] : marks_of(timeline, {"rare"}, made.trace().lanes_of<WorkRow>(), view))
      marks.insert(marks.end(), found.begin(), found.end());
    const auto pixel_ns = static_cast<int64_t>(view.ns_per_pixel());
    for (const Kernel& kernel : kernels) {
      if (!kernel.is_rare || !view.time.contains(kernel.start)) continue;
      EXPECT_TRUE(std::ranges::any_of(
          marks, [&](TimeRange mark) { return mark.from <= kernel.start && kernel.end <= mark.to + pixel_ns; }));
    }
    for (int x = 0; x < view.width; ++x) {
      if (std::ranges::none_of(marks, [&](TimeRange mark) { return mark.contains(view.time_at(x + 0.5)); })) continue;
      EXPECT_TRUE(has_kernel_near(view, x, 1.6, [](const Kernel& each) { return each.is_rare; }));
    }
  }
}

TEST(Timeline, FindsOneNameAmongMoreThanABlockLists) {
  MadeTrace made;
  for (int i = 0; i < 10'000; ++i)
    made.slice(SliceKind::generic, "task " + std::to_string(i) + ".", 10 * i, 10 * i + 5);
  Timeline timeline = timeline_of(made);
  EXPECT_EQ(next_match(timeline, {"task 7777."}, {}, Order::forward).value().start, 77'770);
  const Marks marks = marks_of(timeline, {"task 7777."}, {0}, {{0, 100'000}, 1});
  ASSERT_EQ(marks.at(0).size(), 1);
  EXPECT_TRUE(marks.at(0)[0].contains(77'770));
}

TEST(Timeline, ALongMatchAfterABurstIsMarkedWhole) {
  for (const int burst : {3, 2000}) {
    MadeTrace made;
    for (int i = 0; i < burst; ++i) made.kernel("k", i, 2 * i, 2 * i + 1);
    made.kernel("k", burst, 2 * burst, 500'000'000);
    Timeline timeline = timeline_of(made);
    EXPECT_EQ(marks_of(timeline, {"k"}, {0}, {{0, 500'000'000}, 100}).at(0).back().to, 500'000'000);
  }
}

TEST(Timeline, AMarkAtTheVeryEndIsDrawn) {
  MadeTrace made;
  made.slice(SliceKind::generic, "all", 0, 100);
  made.slice(SliceKind::mark, "last", 100, 100, 2);
  Timeline timeline = timeline_of(made);
  EXPECT_EQ(frame_of(timeline, {{timeline.outline().time, 10}, {1}}).lanes.at(1).boxes.size(), 1);
}

TEST(Timeline, LanesBeyondThoseFollowedGetTheSameBlocks) {
  MadeTrace made;
  for (int tid = 1; tid <= 1100; ++tid) {
    for (int i = 0; i < (tid == 1 || tid == 1100 ? 3000 : 1); ++i)
      made.slice(SliceKind::generic, "task", tid + 70 * i, tid + 70 * i + 9, tid);
  }
  const auto blocks_of = [&](const char* lane) {
    return query(made.trace(), "level, number, length(items)",
                 std::string("lane_blocks WHERE lane = ") + lane + " ORDER BY 1, 2");
  };
  EXPECT_FALSE(blocks_of("0").empty());
  EXPECT_EQ(blocks_of("1099"), blocks_of("0"));
}

TEST(Timeline, AHistogramOfOperatorsLeavesOutWorkThatHasNone) {
  MadeTrace made;
  made.slice(SliceKind::op, "aten::add", 0, 800);
  made.kernel("k", 1, 900, 920);
  Timeline timeline = timeline_of(made);
  const Id label = next_match(timeline, {"add"}, {}, Order::forward).value().subject;
  EXPECT_EQ(histogram_of(timeline, {{kUnknown, label}}, {}).caption, "Host time of 1 call");
  EXPECT_EQ(histogram_of(timeline, {{kUnknown}}, {}).caption, "GPU time of 1 call");
}

TEST(Timeline, StepsThroughEventsThatShareAStart) {
  MadeTrace made;
  for (int i = 0; i < 600; ++i) made.slice(SliceKind::mark, "tick", 50, 50);
  Timeline timeline = timeline_of(made);
  std::set<Id> seen;
  EventRef at;
  for (int i = 0; i < 600; ++i) seen.insert((at = next_match(timeline, {"tick"}, at, Order::forward).value()).id);
  EXPECT_EQ(seen.size(), 600);
  EXPECT_EQ(neighbour_of(timeline, at, Order::backward).value().id, at.id - 1);
  EXPECT_FALSE(neighbour_of(timeline, at, Order::forward));
}

TEST(Timeline, OverlappingAndUnfinishedSlicesAllShow) {
  MadeTrace made;
  made.slice(SliceKind::generic, "first", 0, 600);
  made.slice(SliceKind::generic, "crossing", 400, 1000);
  made.slice(SliceKind::generic, "open", 500, kUnknown);
  Timeline timeline = timeline_of(made);
  const Frame frame = frame_of(timeline, {{{520, 580}, 100}, timeline.outline().tree.nodes.at(1).lanes});
  std::map<std::string, int64_t> ends;
  for (const auto& [lane, picture] : frame.lanes) {
    ASSERT_EQ(picture.boxes.size(), 1);
    ends[frame.looks[picture.boxes[0].look].name] = picture.boxes[0].end;
  }
  EXPECT_EQ(ends, (std::map<std::string, int64_t>{{"first", 600}, {"crossing", 1000}, {"open", 1000}}));
  const Details details = details_of(timeline, {next_match(timeline, {"open"}, {}, Order::forward).value()});
  EXPECT_EQ(details.sections[0].facts[0].value, "unfinished");
}

TEST(Timeline, ACounterKeepsItsSpikeItsMeanAndItsGaps) {
  MadeTrace made;
  made.kernel("k", 1, 0, 1'000'000);
  made.sample("sample_interval_ns", 0, 100);
  made.sample("sample_interval_ns", 500'000, 0);
  for (int i = 0; i < 5000; ++i) made.sample("dram_read_bytes_per_s", 100 * i, i == 1234 ? 900 : i % 4 == 0 ? 40 : 0);
  Timeline timeline = timeline_of(made);
  const std::vector<TrackNode>& nodes = timeline.outline().tree.nodes;
  const int64_t last = std::ssize(nodes) - 1;
  ASSERT_EQ(std::ranges::count(nodes, TrackNode::Kind::counter, &TrackNode::kind), 1);
  EXPECT_EQ(nodes[last].name, "DRAM reads");
  const CounterPicture picture =
      frame_of(timeline, {.view = {{0, 1'000'000}, 10}, .counters = {last}}).counters.at(last);
  EXPECT_EQ(picture.most, 900);
  EXPECT_EQ(picture.columns[1].value().most, 900);
  EXPECT_EQ(picture.columns[3].value().most, 40);
  EXPECT_NEAR(picture.columns[3].value().mean, 10, 0.2);
  EXPECT_FALSE(picture.columns[7]);
  EXPECT_EQ(glance_at(timeline, {.node = last, .time_ns = 123'450}),
            (std::vector<std::string>{"DRAM reads", "900 B/s at 123.45 us"}));
  EXPECT_TRUE(glance_at(timeline, {.node = last, .time_ns = 700'000}).empty());
}

TEST(Timeline, ALaunchAndTheRangeAroundItLeadToTheirOwnWork) {
  MadeTrace made;
  made.slice(SliceKind::range, "outer", 100, 400);
  for (int i = 0; i < 5; ++i) {
    made.launch(i, 100 * i + 10, 100 * i + 20);
    made.kernel("k", i, 1000 + 50 * i, 1040 + 50 * i);
  }
  made.launch(9, 150, 160, CallRole::launch, 2);
  made.kernel("other thread's", 9, 1060, 1070, 8);
  Timeline timeline = timeline_of(made);
  const auto arrows_of = [&](const std::string& name, int64_t from) {
    SqlRows arrows;
    for (const Arrow& arrow :
         details_of(timeline, {next_match(timeline, {name}, {.start = from}, Order::forward).value()}).arrows)
      arrows.push_back({arrow.from_ns, arrow.to_ns});
    return arrows;
  };
  EXPECT_EQ(arrows_of("outer", 0), (SqlRows{{110, 1050}, {210, 1100}, {310, 1150}}));
  EXPECT_EQ(arrows_of("launch", 200), (SqlRows{{210, 1100}}));
  EXPECT_EQ(arrows_of("other", 0), (SqlRows{{150, 1060}}));
}

TEST(Timeline, AHistogramHoldsTheRowsEventsInTheSelectedTime) {
  MadeTrace made;
  for (int i = 0; i < 100; ++i) made.kernel("k", i, 100'000 * i, 100'000 * i + (i % 10 == 0 ? 50'000 : 1000));
  made.kernel("other", 100, 0, 7, 8);
  Timeline timeline = timeline_of(made);
  const Report report = report_on(made.trace(), "kernels");
  const Histogram histogram = histogram_of(timeline, *report.table.rows[0].members, {0, 5'000'000});
  EXPECT_EQ(histogram.caption, "GPU time of 50 calls");
  EXPECT_EQ((SqlRows{{histogram.counts.front(), histogram.counts.back(), histogram.least_ns, histogram.most_ns}}),
            (SqlRows{{45, 5, 1000, 50'000}}));
}

TEST(Ruler, IsExactToTheNanosecondHoursIntoARun) {
  const Ruler ruler = ruler_of({{5 * kHour + 123'456'789, 5 * kHour + 123'456'799}, 1000}, 90);
  EXPECT_EQ(ruler.origin, "18000.123 456 s");
  ASSERT_EQ(ruler.ticks.size(), 11);
  EXPECT_EQ(ruler.ticks[1].time_ns, 5 * kHour + 123'456'790);
  EXPECT_EQ(ruler.ticks[1].label, "+790 ns");
  EXPECT_EQ(ruler_of({{0, 3'000'000'000}, 1000}, 90).ticks.at(15).label, "1.5 s");
  EXPECT_EQ(exact_duration(1'000'000'001), "1.000 000 001 s");
  EXPECT_EQ(exact_duration(-20'000), "-20 us");
}

}  // namespace
}  // namespace ridgeline
