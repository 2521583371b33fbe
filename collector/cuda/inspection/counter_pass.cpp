// Counts one launch with CUPTI's range profiler.
#include <bit>
#include <span>

#include "collector/cuda/activities.h"
#include "collector/cuda/inspection/passes.h"
#include "collector/cuda/profiling/passes.h"
#include "collector/spool/stream.h"

namespace ridgeline::cuda {
namespace {

using inspected::Count;

struct Metric {
  Count count;
  const char* name;
};

// These come from patching the kernel's code.
constexpr auto kInstructionMetrics = std::to_array<Metric>({
    {Count::fp32_adds, "smsp__sass_thread_inst_executed_op_fadd_pred_on.sum"},
    {Count::fp32_multiplies, "smsp__sass_thread_inst_executed_op_fmul_pred_on.sum"},
    {Count::fp32_multiply_adds, "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"},
    {Count::fp64_adds, "smsp__sass_thread_inst_executed_op_dadd_pred_on.sum"},
    {Count::fp64_multiplies, "smsp__sass_thread_inst_executed_op_dmul_pred_on.sum"},
    {Count::fp64_multiply_adds, "smsp__sass_thread_inst_executed_op_dfma_pred_on.sum"},
    {Count::fp16_adds, "smsp__sass_thread_inst_executed_op_hadd_pred_on.sum"},
    {Count::fp16_multiplies, "smsp__sass_thread_inst_executed_op_hmul_pred_on.sum"},
    {Count::fp16_multiply_adds, "smsp__sass_thread_inst_executed_op_hfma_pred_on.sum"},
    {Count::conversions, "smsp__sass_thread_inst_executed_op_conversion_pred_on.sum"},
    {Count::instructions, "smsp__sass_inst_executed.sum"},
    {Count::thread_instructions, "smsp__sass_thread_inst_executed.sum"},
    {Count::loads, "smsp__sass_inst_executed_op_global_ld.sum"},
    {Count::load_bytes, "smsp__sass_data_bytes_mem_global_op_ld.sum"},
    {Count::load_sectors, "smsp__sass_l1tex_t_sectors_pipe_lsu_mem_global_op_ld.sum"},
    {Count::stores, "smsp__sass_inst_executed_op_global_st.sum"},
    {Count::store_bytes, "smsp__sass_data_bytes_mem_global_op_st.sum"},
    {Count::store_sectors, "smsp__sass_l1tex_t_sectors_pipe_lsu_mem_global_op_st.sum"},
    {Count::async_loads, "smsp__sass_inst_executed_op_ldgsts.sum"},
    {Count::async_load_bytes, "smsp__sass_data_bytes_mem_global_op_ldgsts.sum"},
    {Count::async_load_sectors, "smsp__sass_l1tex_t_sectors_pipe_lsu_mem_global_op_ldgsts.sum"},
    {Count::bulk_copies, "smsp__sass_inst_executed_op_tma.sum"},
    {Count::global_reductions, "smsp__sass_inst_executed_op_global_red.sum"},
    {Count::global_atomics, "smsp__sass_inst_executed_op_global_atom.sum"},
    {Count::shared_accesses, "smsp__sass_inst_executed_op_shared.sum"},
    {Count::shared_atomics, "smsp__sass_inst_executed_op_shared_atom.sum"},
    {Count::local_accesses, "smsp__sass_inst_executed_op_local.sum"},
    {Count::local_sectors, "smsp__sass_sectors_mem_local.sum"},
});

// In order of need, since not all fit into one pass on every chip.
constexpr auto kTrafficMetrics = std::to_array<Metric>({
    {Count::memory_read_bytes, "dram__bytes_read.sum"},
    {Count::memory_read_bytes, "dram__bytes_op_read.sum"},
    {Count::memory_written_bytes, "dram__bytes_write.sum"},
    {Count::memory_written_bytes, "dram__bytes_op_write.sum"},
    {Count::l2_sectors, "lts__t_sectors_srcunit_tex.sum"},
    {Count::tensor_instructions, "sm__inst_executed_pipe_tensor.sum"},
    {Count::active_cycles, "sm__cycles_active.sum"},
    {Count::warp_cycles, "sm__warps_active.sum"},
    {Count::bank_conflicts, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"},
    {Count::l2_cycles, "lts__cycles_elapsed.max"},
    {Count::atomic_unit_cycles, "lts__d_atomic_input_cycles_active.max"},
    {Count::tensor_pipe_halves, "sm__inst_executed_pipe_tensor_op_hmma_type_hfma2.sum"},
});

// No two fit into a pass, so the commonest come first. Each chip has only some.
constexpr auto kTensorMetrics = std::to_array<Metric>({
    {Count::tensor_bf16_flops, "sm__ops_path_tensor_src_bf16_dst_fp32.sum"},
    {Count::tensor_fp16_flops, "sm__ops_path_tensor_op_hgmma_src_fp16.sum"},
    {Count::tensor_fp16_flops, "sm__ops_path_tensor_src_fp16_dst_fp32.sum"},
    {Count::tensor_fp16_flops, "sm__ops_path_tensor_src_fp16_bf16_tf32_dst_fp32.sum"},
    {Count::tensor_tf32_flops, "sm__ops_path_tensor_src_tf32_dst_fp32.sum"},
    {Count::tensor_fp16_flops, "sm__ops_path_tensor_op_hmma_src_fp16_dst_fp32.sum"},
    {Count::tensor_fp8_flops, "sm__ops_path_tensor_src_fp8.sum"},
    {Count::tensor_fp8_flops, "sm__ops_path_tensor_src_fp8_dst_fp32.sum"},
    {Count::tensor_fp4_flops, "sm__ops_path_tensor_src_fp4_dst_fp32.sum"},
    {Count::tensor_fp64_flops, "sm__ops_path_tensor_src_fp64.sum"},
    {Count::tensor_int8_flops, "sm__ops_path_tensor_op_igmma_src_int8.sum"},
    {Count::tensor_int8_flops, "sm__ops_path_tensor_src_int8.sum"},
    {Count::tensor_fp16_flops, "sm__ops_path_tensor_src_fp16_dst_fp16.sum"},
    {Count::tensor_fp16_flops, "sm__ops_path_tensor_op_hmma_src_fp16_dst_fp16.sum"},
});

class CounterPass : public Pass {
 public:
  CounterPass(const counters::Chip& chip, std::span<const Metric> wanted, bool patches_code)
      : patches_code_(patches_code) {
    for (const Metric& metric : wanted) names_.push_back(metric.name), counts_.push_back(metric.count);
    configuration_ = chip.configuration_for(names_);
    if (configuration_.empty()) keep_those_that_fit(chip, wanted);
    evaluator_ = chip.new_evaluator();
  }
  CounterPass(const CounterPass&) = delete;
  CounterPass& operator=(const CounterPass&) = delete;

  // CUPTI ignores another configuration until the profiler has been disabled.
  ~CounterPass() override {
    if (patches_code_) suspend_kernel_records(false);
    if (profiler_ == nullptr) return;
    spool::guarded([&] {
      RIDGELINE_CUPTI(library_, cuptiRangeProfilerDisable, CUpti_RangeProfiler_Disable_Params,
                      .pRangeProfilerObject = profiler_);
    });
  }

  [[nodiscard]] bool is_empty() const { return names_.empty(); }

  void enable(CUcontext context) {
    profiler_ = RIDGELINE_CUPTI(library_, cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params, .ctx = context)
                    .pRangeProfilerObject;
    image_.resize(RIDGELINE_CUPTI(library_, cuptiRangeProfilerGetCounterDataSize,
                                  CUpti_RangeProfiler_GetCounterDataSize_Params, .pRangeProfilerObject = profiler_,
                                  .pMetricNames = names_.data(), .numMetrics = names_.size(), .maxNumOfRanges = kRanges,
                                  .maxNumRangeTreeNodes = kRanges)
                      .counterDataSize);
  }

  void before_launch() override {
    // The patches and the records' own timing exclude each other.
    if (patches_code_) suspend_kernel_records(true);
    RIDGELINE_CUPTI(library_, cuptiRangeProfilerCounterDataImageInitialize,
                    CUpti_RangeProfiler_CounterDataImage_Initialize_Params, .pRangeProfilerObject = profiler_,
                    .counterDataSize = image_.size(), .pCounterData = image_.data());
    RIDGELINE_CUPTI(library_, cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params,
                    .pRangeProfilerObject = profiler_, .configSize = configuration_.size(),
                    .pConfig = configuration_.data(), .counterDataImageSize = image_.size(),
                    .pCounterDataImage = image_.data(), .range = CUPTI_AutoRange, .replayMode = CUPTI_UserReplay,
                    .maxRangesPerPass = kRanges, .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1);
    RIDGELINE_CUPTI(library_, cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params,
                    .pRangeProfilerObject = profiler_);
  }

  Findings after_launch(inspected::Counts& counts) override {
    RIDGELINE_CUPTI(library_, cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params,
                    .pRangeProfilerObject = profiler_);
    RIDGELINE_CUPTI(library_, cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params,
                    .pRangeProfilerObject = profiler_);
    if (patches_code_) suspend_kernel_records(false);
    if (RIDGELINE_CUPTI(library_, cuptiRangeProfilerGetCounterDataInfo, CUpti_RangeProfiler_GetCounterDataInfo_Params,
                        .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size())
            .numTotalRanges != 1)
      return {};
    std::vector<double> values(names_.size());
    RIDGELINE_CUPTI(library_, cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params,
                    .pHostObject = evaluator_.get(), .pCounterDataImage = image_.data(),
                    .counterDataImageSize = image_.size(), .ppMetricNames = names_.data(), .numMetrics = names_.size(),
                    .pMetricValues = values.data());
    Findings findings;
    for (size_t i = 0; i < values.size(); ++i) {
      if (!std::isfinite(values[i])) continue;
      counts[counts_[i]] = values[i];
      spool::pack(findings.counts,
                  spool::CountedValue{static_cast<int64_t>(counts_[i]), std::bit_cast<uint64_t>(values[i])});
    }
    return findings;
  }

 private:
  // The second shows if another launch has slipped in.
  static constexpr uint32_t kRanges = 2;

  void keep_those_that_fit(const counters::Chip& chip, std::span<const Metric> wanted) {
    names_.clear(), counts_.clear();
    for (const Metric& metric : wanted) {
      if (std::ranges::count(counts_, metric.count) > 0) continue;
      names_.push_back(metric.name);
      std::vector<uint8_t> configuration = chip.configuration_for(names_);
      if (configuration.empty()) {
        names_.pop_back();
        continue;
      }
      counts_.push_back(metric.count);
      configuration_ = std::move(configuration);
    }
  }

  void* library_ = cupti().library;
  bool patches_code_;
  std::vector<const char*> names_;
  std::vector<Count> counts_;
  std::vector<uint8_t> configuration_;
  std::vector<uint8_t> image_;
  counters::Evaluator evaluator_;
  CUpti_RangeProfiler_Object* profiler_ = nullptr;
};

}  // namespace

size_t counter_passes() { return 2 + kTensorMetrics.size(); }

std::unique_ptr<Pass> new_counter_pass(CUcontext context, size_t position) {
  counters::start_profiling_apis(cupti().library);
  uint32_t device = 0;
  cupti().device_id(context, &device);
  const std::span<const Metric> metrics = position == 0 ? kInstructionMetrics
                                          : position == 1
                                              ? kTrafficMetrics
                                              : std::span<const Metric>(kTensorMetrics).subspan(position - 2, 1);
  auto pass = std::make_unique<CounterPass>(
      counters::chip_of(cupti().library, CUPTI_PROFILER_TYPE_RANGE_PROFILER, device), metrics, position == 0);
  if (pass->is_empty()) return nullptr;
  pass->enable(context);
  return pass;
}

}  // namespace ridgeline::cuda
