#include <gtest/gtest.h>

#include <set>
#include <sstream>

#include "analyzer/base/error.h"
#include "analyzer/table/for_people.h"
#include "analyzer/table/render.h"

namespace ridgeline {
namespace {

Report example() {
  return {.table = {{{"name", "Name", Unit::name, Shown::always},
                     {"time_ns", "Time", Unit::ns, Shown::always},
                     {"grid", "Grid", Unit::dimensions, Shown::if_room},
                     {"share"}},
                    {{std::string("世界"), int64_t{1500}, Numbers{4, 2, 1}, 0.25},
                     {std::string("-x"), Value(), Value(), std::numeric_limits<double>::infinity()}}}};
}

std::string rendered(const Report& report, Format format = Format::text, size_t width = 120) {
  std::ostringstream out;
  render(report, format, width, out, out);
  return out.str();
}

// Counts how many rows it had to describe.
Table numbered_table(const std::vector<int64_t>& times, const RowFilter& filter, int* described = nullptr) {
  return table_of(times, filter, [&](RowBuilder row, int64_t ns) {
    if (described != nullptr) ++*described;
    row.add("name", ns % 2 == 0 ? std::string("even") : "odd").add("time_ns", value_of(ns));
  });
}

std::vector<size_t> items_of(const Table& table) {
  std::vector<size_t> items;
  for (const Row& row : table.rows) items.push_back(row.item);
  return items;
}

TEST(Render, TextAlignsWideCharactersAndDropsOptionalColumns) {
  EXPECT_EQ(rendered(example()), "Name     Time  Grid\n世界  1.50 us   4x2\n-x          -     -\n");
  Report cut = example();
  cut.table.rows.pop_back();
  cut.table.rows_past_limit = 1;
  EXPECT_EQ(rendered(cut, Format::text, 15),
            "Name     Time\n世界  1.50 us\n1 more row; --limit 0 shows all.\nNo room for:\n  grid.\n  --format csv\n  "
            "has them.\n");
}

TEST(Render, ProgramsGetRawNumbersAndNulls) {
  EXPECT_EQ(rendered(example(), Format::csv), "name,time_ns,grid,share\n世界,1500,\"[4,2,1]\",0.25\n'-x,,,\n");
  EXPECT_EQ(rendered(example(), Format::json), R"({"rows": [
  {"name": "世界", "time_ns": 1500, "grid": [4,2,1], "share": 0.25},
  {"name": "-x", "time_ns": null, "grid": null, "share": null}
 ],
 "warnings": []}
)");
}

TEST(Render, BlocksStandApartAndAFootingNeedsRows) {
  Report report{.blocks = {Conclusion{"Slow.", {"From 2 steps."}}, Bars{}, Rows{}, footing({"A footing."})},
                .if_empty = "None."};
  EXPECT_EQ(rendered(report), "Slow.\nFrom 2 steps.\n\nNone.\n");
  report.table = {{{"name", "Name", Unit::name, Shown::always}}, {{std::string("a")}}};
  EXPECT_EQ(rendered(report), "Slow.\nFrom 2 steps.\n\nName\na\n\nA footing.\n");
}

TEST(Table, UnknownValuesSortLastBothWays) {
  EXPECT_EQ(items_of(numbered_table({kUnknown, 1, 2}, {.sort = "time"})), (std::vector<size_t>{2, 1, 0}));
  EXPECT_EQ(items_of(numbered_table({kUnknown, 1, 2}, {.sort = "time", .reverse = true})),
            (std::vector<size_t>{1, 2, 0}));
  EXPECT_THROW(numbered_table({}, {.sort = "size"}), Error);
}

TEST(Table, RowsPastTheLimitAreNeverDescribed) {
  int described = 0;
  EXPECT_EQ(numbered_table(std::vector<int64_t>(1000), {.limit = 3}, &described).rows_past_limit, 997);
  EXPECT_EQ(described, 1 + 3);
}

TEST(Table, ALimitKeepsTheFirstRowsOfAnyFilter) {
  std::vector<int64_t> times;
  for (int64_t i = 0; i < 200; ++i) times.push_back(i * 37 % 11);
  for (RowFilter filter : {RowFilter{.sort = "time"}, {.reverse = true}, {"odd"}, {"even", "time", true}}) {
    std::vector<size_t> all = items_of(numbered_table(times, filter));
    filter.limit = 5;
    const Table first = numbered_table(times, filter);
    EXPECT_EQ(first.rows_past_limit, all.size() - 5);
    all.resize(5);
    EXPECT_EQ(items_of(first), all);
  }
}

TEST(FitNames, KeepsWhatTellsThemApart) {
  const std::string stem = "sm90_xmma_wgrad_implicit_gemm_f32f32_tf32f32_f32_nhwckrsc_";
  const std::vector<std::string> names{stem + "tile64_split_on_kernel", stem + "tile128_split_on_kernel",
                                       stem + "tile128_split_off_kernel", "short", stem + "tile64_split_on_kernel"};
  EXPECT_EQ(fit_names(names, 30),
            (std::vector<std::string>{"sm90_xmma_wgrad_impli...tile64", "sm90_xmma_wgrad_i...tile128 on",
                                      "sm90_xmma_wgrad_...tile128 off", "short", "sm90_xmma_wgrad_impli...tile64"}));
  const std::vector<std::string> narrow = fit_names(names, 12);
  EXPECT_EQ(std::set(narrow.begin(), narrow.end()).size(), 4);
}

}  // namespace
}  // namespace ridgeline
