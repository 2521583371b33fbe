// CUPTI's range profiler and PC sampling, with the traps that the real ones have. FAKE_COUNTERS names a fault.
#include "inspecting.h"

#include <cupti_pcsampling.h>
#include <cupti_range_profiler.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "fake_calls.h"

namespace {

struct Image {
  const uint8_t* configuration;
  const std::map<std::string_view, double>* metrics;
  size_t ranges;
  bool had_kernel_records;
};

bool counts_ranges = false;
const uint8_t* first_configuration = nullptr;
Image* image = nullptr;
CUpti_PCSamplingData* stalls = nullptr;

CUptiResult access_to_counters() {
  const char* fault = std::getenv("FAKE_COUNTERS");
  if (fault != nullptr && std::string_view(fault) == "busy") return CUPTI_ERROR_HARDWARE_BUSY;
  return fault != nullptr && std::string_view(fault) == "denied" ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : CUPTI_SUCCESS;
}

template <class Change>
CUptiResult done(const Change& change) {
  change();
  return CUPTI_SUCCESS;
}

}  // namespace

CUpti_Profiler_Host_Object* range_evaluator() { return reinterpret_cast<CUpti_Profiler_Host_Object*>(&image); }

// As on Hopper.
bool is_range_metric(const char* metric) {
  const std::string_view name = metric;
  return !name.starts_with("dram__bytes_op_") && name.find("src_fp16_") == std::string_view::npos;
}

double range_value_of(const char* metric, const uint8_t* bytes) {
  const Image& counted = *reinterpret_cast<const Image*>(bytes);
  if (counted.configuration != first_configuration) return NAN;
  if (std::string_view(metric).starts_with("smsp__sass") && counted.had_kernel_records) return 0;
  return counted.metrics->contains(metric) ? counted.metrics->at(metric) : 0;
}

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params* call) {
  if (fake_gpu().samples_stalls || counts_ranges) std::abort();
  call->pRangeProfilerObject = reinterpret_cast<CUpti_RangeProfiler_Object*>(&image);
  counts_ranges = true;
  return access_to_counters();
}

CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params* /*call*/) {
  return done([] { counts_ranges = false, first_configuration = nullptr; });
}

CUptiResult cuptiRangeProfilerGetCounterDataSize(CUpti_RangeProfiler_GetCounterDataSize_Params* call) {
  return done([&] { call->counterDataSize = sizeof(Image); });
}

CUptiResult cuptiRangeProfilerCounterDataImageInitialize(CUpti_RangeProfiler_CounterDataImage_Initialize_Params* call) {
  return done([&] { *(image = reinterpret_cast<Image*>(call->pCounterData)) = {}; });
}

CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params* call) {
  if (first_configuration == nullptr) first_configuration = call->pConfig;
  return done([&] { image->configuration = call->pConfig; });
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params* /*call*/) {
  fake_gpu().on_launch = [](bool is_graph) {
    if (is_graph) std::abort();
    *image = {image->configuration, fake_gpu().metrics, image->ranges + 1,
              fake_gpu().kinds.contains(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)};
    CUpti_ActivityKernel9 own = kernel_record();
    own.name = "WaitNs", own.correlationId = 0;
    fake_gpu().add(own);
  };
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params* /*call*/) {
  return done([] { fake_gpu().on_launch = {}; });
}

CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params* /*call*/) { return CUPTI_SUCCESS; }

CUptiResult cuptiRangeProfilerGetCounterDataInfo(CUpti_RangeProfiler_GetCounterDataInfo_Params* call) {
  return done([&] { call->numTotalRanges = image->ranges; });
}

CUptiResult cuptiPCSamplingEnable(CUpti_PCSamplingEnableParams* /*call*/) {
  if (counts_ranges) std::abort();
  fake_gpu().samples_stalls = access_to_counters() == CUPTI_SUCCESS;
  return access_to_counters();
}

CUptiResult cuptiPCSamplingDisable(CUpti_PCSamplingDisableParams* /*call*/) {
  return done([] { fake_gpu().samples_stalls = false; });
}

CUptiResult cuptiPCSamplingGetNumStallReasons(CUpti_PCSamplingGetNumStallReasonsParams* call) {
  return done([&] { *call->numStallReasons = 2; });
}

CUptiResult cuptiPCSamplingGetStallReasons(CUpti_PCSamplingGetStallReasonsParams* call) {
  for (const uint32_t i : {0, 1}) {
    call->stallReasonIndex[i] = 7 + i;
    std::snprintf(call->stallReasons[i], CUPTI_STALL_REASON_STRING_SIZE,
                  "smsp__pcsamp_warps_issue_stalled_long_scoreboard%s", i == 0 ? "" : "_not_issued");
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingSetConfigurationAttribute(CUpti_PCSamplingConfigurationInfoParams* call) {
  for (size_t i = 0; i < call->numAttributes; ++i) {
    const CUpti_PCSamplingConfigurationInfo& setting = call->pPCSamplingConfigurationInfo[i];
    if (setting.attributeType == CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER)
      stalls = static_cast<CUpti_PCSamplingData*>(setting.attributeData.samplingDataBufferData.samplingDataBuffer);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingStart(CUpti_PCSamplingStartParams* /*call*/) { return CUPTI_SUCCESS; }

namespace {

// A line has 100 samples for each of its number.
void give_samples(uint64_t line) {
  stalls->totalNumPcs = line != 0 ? 1 : 0;
  CUpti_PCSamplingPCData& place = *stalls->pPcData;
  place.cubinCrc = 1, place.pcOffset = line, place.stallReasonCount = 2;
  place.stallReason[0] = {7, static_cast<uint32_t>(100 * line)};
  place.stallReason[1] = {8, 1000};
}

}  // namespace

CUptiResult cuptiPCSamplingStop(CUpti_PCSamplingStopParams* /*call*/) {
  return done([] { give_samples(3); });
}

CUptiResult cuptiPCSamplingGetData(CUpti_PCSamplingGetDataParams* /*call*/) {
  return done([] { give_samples(stalls->pPcData->pcOffset == 3 ? 1 : 0); });
}

CUptiResult cuptiGetCubinCrc(CUpti_GetCubinCrcParams* call) {
  return done([&] { call->cubinCrc = 1; });
}

CUptiResult cuptiGetSassToSourceCorrelation(CUpti_GetSassToSourceCorrelationParams* call) {
  return done(
      [&] { call->lineNumber = call->pcOffset, call->fileName = strdup("a\"b.cu"), call->dirName = strdup("/src"); });
}
