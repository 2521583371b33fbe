#include <gtest/gtest.h>

#include <fstream>

#include "analyzer/model/programs/hlo_operator.h"
#include "analyzer/model/programs/triton_work.h"
#include "analyzer/model/programs/xla_site.h"

namespace ridgeline {
namespace {

struct KernelArgument {
  std::string name;
  OperatorInput input{"Scalar"};
  int64_t value = 0;
};

std::string triton_fixture(const std::string& name) {
  std::ifstream file(RIDGELINE_FIXTURES "/triton/" + name + ".ttir");
  return {std::istreambuf_iterator<char>(file), {}};
}

Work triton_work_of(const std::string& fixture, const Dimensions& grid, const std::vector<KernelArgument>& arguments) {
  auto inputs = std::make_shared<std::vector<OperatorInput>>();
  std::vector<std::string> names, scalars;
  for (const KernelArgument& argument : arguments) {
    names.push_back(argument.name);
    inputs->push_back(argument.input);
    scalars.push_back(argument.input.is_tensor() ? "" : std::to_string(argument.value));
  }
  return work_of_triton_launch(parse_triton_ir(triton_fixture(fixture)).value(), names,
                               OperatorCall({"triton::" + fixture, inputs}, scalars), grid);
}

TEST(TritonWork, AProductCountsItsLoopAndEachElementOnce) {
  for (const int64_t n : {256, 8192}) {
    const OperatorInput matrix{"c10::Half", Sizes{n, n}};
    const Work work = triton_work_of("product", {n / 64, n / 64, 1},
                                     {{"a", matrix}, {"b", matrix}, {"c", matrix}, {"n", {"Scalar"}, n}});
    EXPECT_EQ(work.flops, 2 * n * n * n);
    EXPECT_EQ(work.bytes, 6 * n * n);
    EXPECT_EQ(work.type, NumberType::fp16);
  }
}

TEST(TritonWork, AKernelMayTouchOnlyPartOfItsTensors) {
  const OperatorInput rows{"float", Sizes{100, 1024}};
  const Work softmax = triton_work_of("softmax", {10, 1, 1}, {{"x", rows}, {"y", rows}});
  EXPECT_EQ(softmax.bytes, 8 * 10 * 1024);
  EXPECT_FALSE(softmax.is_product);
  const Work gather = triton_work_of("gather", {10, 1, 1},
                                     {{"table", {"float", Sizes{50'000, 128}}},
                                      {"rows", {"long int", Sizes{10}}},
                                      {"out", {"float", Sizes{10, 128}}},
                                      {"width", {"Scalar"}, 128}});
  EXPECT_EQ(gather.bytes, 10 * (8 + 2 * 4 * 128));
}

TEST(TritonWork, LoopsAndBranchesMayDependOnTheProgramsPlace) {
  constexpr int64_t kTile = int64_t{2} * 32 * 32 * 32;
  const OperatorInput keys{"c10::BFloat16", Sizes{320, 32}};
  const Work causal = triton_work_of("causal", {12, 1, 1},
                                     {{"q", keys}, {"k", keys}, {"out", {"float", Sizes{32}}}, {"n", {"Scalar"}, 320}});
  EXPECT_EQ(causal.flops, 55 * kTile);
  const OperatorInput tiles{"float", Sizes{3200, 32}};
  const Work persistent =
      triton_work_of("persistent", {7, 1, 1}, {{"a", tiles}, {"b", tiles}, {"out", tiles}, {"tiles", {"Scalar"}, 100}});
  EXPECT_EQ(persistent.flops, 50 * kTile);
  EXPECT_EQ(persistent.type, NumberType::tf32);
}

TEST(TritonWork, ALoopThatDependsOnTheDataIsUnknown) {
  const Work work =
      triton_work_of("ragged", {4, 1, 1}, {{"x", {"c10::Half", Sizes{1 << 20}}}, {"lengths", {"int", Sizes{4}}}});
  EXPECT_EQ(work.flops, std::nullopt);
  EXPECT_EQ(work.bytes, std::nullopt);
}

TEST(TritonWork, ACutTextIsNoKernel) {
  const std::string whole = triton_fixture("causal");
  for (size_t size = 0; size < whole.rfind("tt.return"); size += 97)
    EXPECT_FALSE(parse_triton_ir(whole.substr(0, size))) << size;
}

Work fused_work(const std::string& body) {
  return operator_of_hlo("f.1 = f32[] fusion(), kind=kLoop, calls=%body", "%body (a: f32[]) -> f32[] {\n" + body + "}")
      .work.value_or(Work{});
}

TEST(HloWork, AProductsTypeFollowsItsPrecision) {
  const std::string product = R"(
      %a = f32[8,16]{1,0} parameter(0)
      %b = f32[16,4]{1,0} parameter(1)
      ROOT %d = f32[8,4]{1,0} dot(f32[8,16]{1,0} %a, f32[16,4]{1,0} %b), lhs_contracting_dims={1})";
  EXPECT_EQ(fused_work(product + "\n").flops, 2 * 8 * 16 * 4);
  EXPECT_EQ(fused_work(product + "\n").type, NumberType::tf32);
  EXPECT_EQ(fused_work(product + ", operand_precision={highest,highest}\n").type, NumberType::fp32);
}

TEST(HloWork, AConvolutionSkipsTheZerosOfADilatedInput) {
  EXPECT_EQ(fused_work(R"(
      x = bf16[2,4,4,8] parameter(0)
      w = bf16[4,4,8,16] parameter(1)
      ROOT y = bf16[2,8,8,16] convolution(x, w), window={size=4x4 lhs_dilate=2x2}, dim_labels=b01f_01io->b01f
  )")
                .flops,
            2 * (2 * 8 * 8 * 16) * (4 * 8));
}

TEST(HloWork, WhatIsNotUnderstoodHasNone) {
  EXPECT_EQ(fused_work("ROOT y = f32[8] add(missing, missing)\n").bytes, std::nullopt);
  EXPECT_EQ(fused_work("x = z9[8] parameter(0)\nROOT y = z9[8] negate(x)\n").bytes, std::nullopt);
  EXPECT_EQ(fused_work("x = f32[8] parameter(0)\nROOT y = f32[8] custom-call(x)\n").bytes, std::nullopt);
  EXPECT_EQ(fused_work("x = f32[8] parameter(0)\nROOT y = f32[8] negate(x)\n").bytes, 64);
}

TEST(XlaSite, IsTheUsersInnermostLineOfTheNamedOperation) {
  const Site site =
      site_of_xla_instruction("jit(f)/transpose(jvp(Net))/Dense_0/add", "\n/a/main.py:3[&lt;module&gt;]\n",
                              "\n- /a/net.py:5:2[f] mul\n- /a/net.py:7:2[f]\n"
                              "-- /v/site-packages/flax/linear.py:9:1[g] Dense_0/add\n");
  EXPECT_EQ(std::tie(site.file, site.line, site.module), std::tuple("/a/net.py", 7, "jit(f)/Net/Dense_0"));
  EXPECT_EQ(site_of_xla_instruction("", "\n/a/main.py:3[&lt;module&gt;]\n", "").line, 3);
}

}  // namespace
}  // namespace ridgeline
